//! Which field of an access log names the client.
//!
//! The common format has it third from the time, whatever a virtual host, syslog or a container puts before it.
//! Behind a proxy that field is the proxy's, and the client's address stands in another. The whole log tells which.

use std::net::{IpAddr, SocketAddr};

use smallvec::SmallVec;

use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::learn::log::LogError;

pub(super) type Fields<'l> = SmallVec<[&'l str; 16]>;

/// Adds the fields of a text. Quotes hold one together, and so do the commas of a list.
pub(super) fn split<'l>(text: &'l str, fields: &mut Fields<'l>) {
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let bytes = rest.as_bytes();
        let mut end = 0;
        if bytes[0] == b'"' {
            let mut quotes = rest.match_indices('"').skip(1).map(|(at, _)| at);
            end = quotes.find(|&at| bytes[at - 1] != b'\\').unwrap_or(bytes.len());
        }
        while end < bytes.len() && (!bytes[end].is_ascii_whitespace() || bytes[end - 1] == b',') {
            end += 1;
        }
        fields.push(&rest[..end]);
        rest = rest[end..].trim_ascii_start();
    }
}

#[derive(Clone, Copy)]
struct Address<'l> {
    text: &'l str,
    ip: IpAddr,
    has_port: bool,
}

impl<'l> Address<'l> {
    /// The address in a field, or the first of a list of them. What is glued to its front, as by `grep`, is left out.
    fn within(field: &'l str) -> Option<Address<'l>> {
        if field.len() < "::1".len() || !field.contains(['.', ':']) {
            return None;
        }
        for item in field.split(',') {
            let mut rest = item.trim_matches([' ', '"', '(', ')']);
            loop {
                let bare = rest.trim_matches(['[', ']', '"']);
                if let Ok(ip) = bare.parse() {
                    return Some(Address { text: bare, ip, has_port: false });
                }
                if let (Ok(socket), Some((host, _))) = (rest.parse::<SocketAddr>(), rest.rsplit_once(':')) {
                    return Some(Address { text: host.trim_matches(['[', ']']), ip: socket.ip(), has_port: true });
                }
                let Some((_, after)) = rest.split_once([':', '=', '|', '>']) else { break };
                rest = after;
            }
        }
        None
    }

    fn is_private(self) -> bool {
        match self.ip.to_canonical() {
            IpAddr::V4(ip) => ip.is_private() || ip.is_loopback() || ip.is_link_local(),
            IpAddr::V6(ip) => ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local(),
        }
    }
}

/// The fields of a line, the time and the request among them.
pub(crate) struct Line<'l> {
    pub fields: Fields<'l>,
    /// The index of the time.
    pub time: usize,
    /// The index of the user agent.
    pub agent: Option<usize>,
}

impl<'l> Line<'l> {
    /// Where the common format has the client, and its address if it is one.
    fn usual(&self) -> Option<(usize, Option<Address<'l>>)> {
        let before = &self.fields[..self.time];
        let third = before.len().saturating_sub(3);
        if let Some(address) = Address::within(before.get(third)?) {
            return Some((third, Some(address)));
        }
        // The identity is all but always `-`, while a user's name may hold spaces, and either may be left out.
        let Some(mut dash) = before.iter().rposition(|field| *field == "-") else { return Some((third, None)) };
        if dash > 0 && before[dash - 1] == "-" {
            dash -= 1;
        }
        let index = dash.saturating_sub(1);
        Some((index, Address::within(before[index])))
    }

    /// The fields beside `usual` that may hold the client's address. An upstream server's has a port.
    fn addresses(&self, usual: usize) -> impl Iterator<Item = (usize, Address<'l>)> {
        let after = self.agent.map_or(self.time + 4, |agent| agent + 1);
        let indices = (0..self.time).filter(move |&index| index != usual).chain(after..self.fields.len());
        indices.filter_map(|index| {
            let address = Address::within(self.fields[index])?;
            (index < self.time || !address.has_port).then_some((index, address))
        })
    }
}

/// The values of a field, as far as they matter.
struct Values {
    first: String,
    vary: bool,
}

impl Values {
    fn new(first: &str) -> Values {
        Values { first: first.into(), vary: false }
    }

    fn add(&mut self, value: &str) {
        self.vary |= self.first != value;
    }
}

/// A field that holds other addresses than the usual one.
struct Candidate {
    index: usize,
    values: Values,
    usual_index: usize,
    /// In the same lines.
    usual_values: Values,
    lines: u64,
    /// Whether it stands where a proxy's header is put: beside the usual field, or after the request.
    is_forwarded: bool,
    /// Whether the usual field is a machine of the site's own network.
    is_behind_proxy: bool,
}

#[derive(Default)]
pub(crate) struct Clients {
    /// The index of the field that the user has named, or that the log has shown.
    chosen: Option<usize>,
    is_stated: bool,
    lines: u64,
    usual: Option<Values>,
    candidates: Vec<Candidate>,
}

impl Clients {
    /// Takes the value of `--case`.
    pub(crate) fn state(&mut self, case: &str) -> Result<(), LogError> {
        let index = case.parse().ok().and_then(|number: usize| number.checked_sub(1));
        self.chosen = Some(index.ok_or_else(|| LogError::NoFieldNumber(case.into()))?);
        self.is_stated = true;
        Ok(())
    }

    /// Refuses a stated field that a line does not have.
    pub(crate) fn verify(&self, line: &Line) -> Result<(), LogError> {
        match self.chosen {
            Some(index) if self.is_stated && index >= line.fields.len() => {
                Err(LogError::NoField { field: index + 1, fields: line.fields.len() })
            }
            _ => Ok(()),
        }
    }

    /// The client of a line, unless it names none. A request that no proxy forwarded has it in the usual field.
    pub(crate) fn of<'l>(&mut self, line: &Line<'l>) -> Option<&'l str> {
        let is_given = |field: &&str| !matches!(field.trim_matches('"'), "" | "-");
        if let Some(field) = self.chosen.and_then(|index| line.fields.get(index)).copied().filter(is_given) {
            match Address::within(field) {
                Some(address) => return Some(address.text),
                None if self.is_stated => return Some(field),
                None => {}
            }
        }
        let (index, address) = line.usual()?;
        let client = address.map_or(line.fields[index], |address| address.text);
        if self.chosen.is_none() {
            self.observe(line, index, client, address.is_some_and(Address::is_private));
        }
        Some(client).filter(is_given)
    }

    fn observe(&mut self, line: &Line, usual: usize, client: &str, is_private: bool) {
        self.lines += 1;
        self.usual.get_or_insert_with(|| Values::new(client)).add(client);
        for (index, address) in line.addresses(usual).filter(|(_, address)| address.text != client) {
            let place = self.candidates.partition_point(|candidate| candidate.index < index);
            if self.candidates.get(place).is_none_or(|candidate| candidate.index != index) {
                let candidate = Candidate {
                    index,
                    values: Values::new(address.text),
                    usual_index: usual,
                    usual_values: Values::new(client),
                    lines: 0,
                    is_forwarded: index + 1 >= usual,
                    is_behind_proxy: false,
                };
                self.candidates.insert(place, candidate);
            }
            let candidate = &mut self.candidates[place];
            candidate.values.add(address.text);
            candidate.usual_values.add(client);
            candidate.lines += 1;
            candidate.is_behind_proxy |= is_private;
        }
    }

    /// Once all is read: whether to read it again, since the client has proved to be in another field.
    pub(crate) fn settle(&mut self) -> Result<bool, Diagnostic> {
        let mut candidates = std::mem::take(&mut self.candidates);
        // One address throughout is a server's. A few forwarded ones come from the visitors' own proxies.
        candidates.retain(|candidate| {
            candidate.values.vary && (candidate.is_behind_proxy || 2 * candidate.lines > self.lines)
        });
        match &candidates[..] {
            [] => Ok(false),
            [candidate] if candidate.is_forwarded && !candidate.usual_values.vary => {
                self.chosen = Some(candidate.index);
                Ok(true)
            }
            [first, ..] => {
                let mut fields = vec![(first.usual_index, &first.usual_values)];
                fields.extend(candidates.iter().map(|candidate| (candidate.index, &candidate.values)));
                fields.sort_by_key(|(index, _)| *index);
                let options =
                    fields.iter().map(|(index, values)| format!("`--case {}` for `{}`", index + 1, values.first));
                let error = Diagnostic::general("more than one field of the log's lines may be the client's address");
                Err(error.help(format!("add {}", list(options, "or"))))
            }
        }
    }

    /// What a reader should know of the choice.
    pub(crate) fn note(&self) -> Option<String> {
        match (self.chosen, &self.usual) {
            (Some(index), _) => Some(format!("The client is in field {} of each line (--case).", index + 1)),
            (None, Some(Values { first, vary: false })) if self.lines > 1 => Some(format!(
                "All requests come from `{first}`. If that is a proxy, --case names the field with the client."
            )),
            _ => None,
        }
    }
}
