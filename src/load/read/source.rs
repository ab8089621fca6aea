//! Where results come from: a file, or bytes in memory.

use std::io::{self, BufRead};
use std::path::PathBuf;

use crate::base::files;
use crate::base::sheet::{self, Header, Row};
use crate::load::ReadError;

pub trait Source {
    /// What messages call it.
    fn name(&self) -> String;

    /// Its text from the start, in UTF-8.
    fn open(&self) -> io::Result<impl BufRead>;

    /// Reads it from the start as a table, as [`sheet::read`] does.
    fn read_table<C>(
        &self,
        recognise: impl Fn(&Header) -> Option<C>,
        each: impl FnMut(&C, &Row) -> Result<(), ReadError>,
    ) -> Result<(), ReadError>;
}

impl Source for PathBuf {
    fn name(&self) -> String {
        self.display().to_string()
    }

    fn open(&self) -> io::Result<impl BufRead> {
        files::open_text(self)
    }

    fn read_table<C>(
        &self,
        recognise: impl Fn(&Header) -> Option<C>,
        each: impl FnMut(&C, &Row) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        sheet::read(self, recognise, each)
    }
}

/// Text that is unpacked and decoded already.
impl Source for &[u8] {
    fn name(&self) -> String {
        "the results".into()
    }

    fn open(&self) -> io::Result<impl BufRead> {
        Ok(*self)
    }

    fn read_table<C>(
        &self,
        recognise: impl Fn(&Header) -> Option<C>,
        each: impl FnMut(&C, &Row) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        sheet::read_csv(*self, recognise, each)
    }
}

#[cfg(test)]
mod tests {
    use crate::base::job::Job;
    use crate::load::{Plan, Terms, arbitrate};
    use crate::machine::Binding;
    use crate::study::Study;

    #[test]
    fn every_format_is_read_from_memory() {
        let model = "model Desk\nactor User\nuse case Ask\nUser: asks\nend\nworkload Ask\nusers 1\nduration 1s\nend\n";
        let job = Job::default();
        let plan = Plan::new(&Study::parse(model).unwrap(), &Binding::default(), &job).unwrap();
        let terms = Terms { scale: None, confidence: "0.95".parse().unwrap(), setup_time: None, stamps_at_end: false };
        for results in [
            r#"{"usecast":"execution","workload":"Ask","user":0,"round":0,"at":1000,"ms":20,"verdict":"pass"}"#,
            "metric_name,timestamp,metric_value,group\ngroup_duration,1,20,::Ask\n",
            r#"{"type":"Point","metric":"group_duration",
                "data":{"time":"2026-01-31T12:00:00Z","value":20,"tags":{"group":"::Ask"}}}"#
                .replace('\n', "")
                .as_str(),
            "timeStamp,elapsed,label,success\n1000,20,Ask,true\n",
            r#"<testResults><sample ts="1000" t="20" lb="Ask" s="true"/></testResults>"#,
        ] {
            let arbitration = arbitrate(&plan, &[results.as_bytes()], &terms, &job).unwrap();
            assert_eq!(arbitration.workloads[0].average, Some(0.02), "{results}");
        }
    }
}
