//! The memory that work on a chain may take. It is claimed before it is allocated, so too little ends in a refusal.
//!
//! The limit is the stated one, or what the system leaves the process if that is less. Only Linux tells that;
//! elsewhere the large blocks are still allocated so that a failure can be reported.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;

/// The stated limit, for each state that a chain may have. The default number of states makes it 8 GB.
const BYTES_PER_STATE: usize = 400;
/// Claims up to this are granted without asking the system, whose count of what is taken includes memory that the
/// allocator has only set aside.
const SMALL: usize = 32 << 20;
/// What is left to the allocations that are too small to be claimed.
const HEADROOM: usize = 24 << 20;

const STATED: &str = "--max-states";

/// Clones share what is held.
#[derive(Clone, Debug)]
pub struct Memory(std::sync::Arc<Account>);

#[derive(Debug)]
struct Account {
    /// Such as "solving this model".
    work: &'static str,
    stated: usize,
    limit: OnceLock<Limit>,
    held: AtomicUsize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Limit {
    bytes: usize,
    /// What sets it, as the user knows it.
    cause: &'static str,
}

/// Bytes that are held until it is dropped.
#[derive(Debug)]
pub struct Claim {
    memory: Memory,
    bytes: usize,
}

impl Memory {
    pub fn new(work: &'static str, job: &Job) -> Memory {
        Memory::of(work, job.max_states.max(Job::MAX_STATES).saturating_mul(BYTES_PER_STATE))
    }

    pub fn of(work: &'static str, stated: usize) -> Memory {
        Memory(Account { work, stated, limit: OnceLock::new(), held: AtomicUsize::new(0) }.into())
    }

    pub fn claim(&self, bytes: usize) -> Result<Claim, Diagnostic> {
        let mut claim = self.nothing();
        claim.resize(bytes)?;
        Ok(claim)
    }

    /// A claim that is yet to grow.
    pub fn nothing(&self) -> Claim {
        Claim { memory: self.clone(), bytes: 0 }
    }

    /// Whether this much more could be claimed.
    pub fn check(&self, bytes: usize) -> Result<(), Diagnostic> {
        self.allow(self.0.held.load(Relaxed).saturating_add(bytes))
    }

    fn allow(&self, total: usize) -> Result<(), Diagnostic> {
        if total <= SMALL.min(self.0.stated) {
            return Ok(());
        }
        let Limit { bytes: limit, cause } = *self.0.limit.get_or_init(|| match room() {
            Some(Limit { bytes, cause }) if bytes < self.0.stated => {
                Limit { bytes: (bytes - bytes / 16).saturating_sub(HEADROOM).max(SMALL), cause }
            }
            _ => Limit { bytes: self.0.stated, cause: STATED },
        });
        if total <= limit {
            return Ok(());
        }
        let message =
            format!("{} takes more than the {} of memory that it may have ({cause})", self.0.work, size(limit));
        Err(Diagnostic::general(message).help(if cause == STATED {
            format!(
                "make the model smaller, or raise the limit, which is {BYTES_PER_STATE} bytes for each state allowed"
            )
        } else {
            "make the model smaller, or give the program more memory".into()
        }))
    }
}

impl Claim {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn resize(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        let held = &self.memory.0.held;
        if bytes <= self.bytes {
            held.fetch_sub(self.bytes - bytes, Relaxed);
        } else {
            let more = bytes - self.bytes;
            self.memory.check(more)?;
            // Another thread may have claimed since the check.
            if let Err(refusal) = self.memory.allow(held.fetch_add(more, Relaxed) + more) {
                held.fetch_sub(more, Relaxed);
                return Err(refusal);
            }
        }
        self.bytes = bytes;
        Ok(())
    }

    pub fn grow(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        self.resize(self.bytes.saturating_add(bytes))
    }

    /// Makes room for more items, and adds it to the claim.
    #[inline]
    pub fn reserve<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<(), Diagnostic> {
        if items.capacity() - items.len() >= more { Ok(()) } else { self.extend(items, more) }
    }

    #[cold]
    fn extend<T>(&mut self, items: &mut Vec<T>, more: usize) -> Result<(), Diagnostic> {
        let capacity = items.len().saturating_add(more).max(items.capacity() + items.capacity() / 2);
        self.grow((capacity - items.capacity()).saturating_mul(size_of::<T>()))?;
        items.try_reserve_exact(capacity - items.len()).map_err(|_| {
            let work = self.memory.0.work;
            let needed = size(self.memory.0.held.load(Relaxed));
            Diagnostic::general(format!("{work} takes at least {needed} of memory, which the system does not give"))
                .help("make the model smaller, or give the program more memory")
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.memory.0.held.fetch_sub(self.bytes, Relaxed);
    }
}

fn size(bytes: usize) -> String {
    let bytes = bytes as f64;
    if bytes < 1e9 { format!("{:.0} MB", bytes / 1e6) } else { format!("{:.1} GB", bytes / 1e9) }
}

/// The address space that the process may have in all, if that is capped.
pub fn address_space() -> Option<usize> {
    figure_after(&std::fs::read_to_string("/proc/self/limits").ok()?, "Max address space")
}

/// How much more the process may take, and what says so.
fn room() -> Option<Limit> {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let status = read("/proc/self/status");
    let limits = read("/proc/self/limits");
    let left = |cap: Option<usize>, used: &str, cause: &'static str| {
        Some(Limit { bytes: cap?.saturating_sub(figure_after(&status, used)? << 10), cause })
    };
    let rooms = [
        left(address_space(), "VmSize:", "ulimit -v"),
        left(figure_after(&limits, "Max data size"), "VmData:", "ulimit -d"),
        left(group_limit(Path::new("/sys/fs/cgroup"), &read("/proc/self/cgroup")), "VmRSS:", "the container's limit"),
        left(figure_after(&read("/proc/meminfo"), "MemTotal:").map(|kb| kb << 10), "VmRSS:", "the machine's memory"),
    ];
    rooms.into_iter().flatten().min()
}

/// The number on the line that starts with this name. There is none where it says `unlimited` or `max`.
fn figure_after(text: &str, name: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// The least limit of the process's control groups and of those above them, in either version of that interface.
fn group_limit(root: &Path, groups: &str) -> Option<usize> {
    let mut limits = Vec::new();
    for line in groups.lines() {
        let (folder, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("", "memory.max", group),
            [_, "memory", group] => ("memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let text = std::fs::read_to_string(root.join(folder).join(group).join(file)).unwrap_or_default();
            limits.extend(figure_after(&text, ""));
        }
    }
    limits.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_past_the_limit_is_refused_until_another_is_dropped() {
        let memory = Memory::of("this", 1_000_000);
        let mut first = memory.nothing();
        let mut items = Vec::<u64>::new();
        first.reserve(&mut items, 100_000).unwrap();
        let refusal = memory.claim(300_000).unwrap_err();
        assert_eq!(refusal.message(), "this takes more than the 1 MB of memory that it may have (--max-states)");
        assert!(first.reserve(&mut items, usize::MAX).is_err());
        assert_eq!(items.capacity(), 100_000);
        drop(first);
        assert!(memory.claim(1_000_000).is_ok());
    }

    #[test]
    fn a_group_is_bound_by_those_above_it() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("jobs/one/memory.max", "max\n"),
            ("jobs/memory.max", "2000\n"),
            ("memory/memory.limit_in_bytes", "3000\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(group_limit(root.path(), "0::/jobs/one\n"), Some(2000));
        assert_eq!(group_limit(root.path(), "5:cpu:/jobs\n4:memory:/docker/1f\n"), Some(3000));
        assert_eq!(group_limit(root.path(), "0::/\n"), None);
    }
}
