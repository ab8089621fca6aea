//! The host of a command that Python has called. All that it is given goes into one channel, in order.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use usecast::internals::base::job::Progress;
use usecast::internals::cli::Front;
use usecast::internals::commands::{Error, Host, Outcome, Status};
use usecast::internals::report::Message;

use crate::answer::{Answer, message_json};

pub(crate) enum Event {
    /// Some of a file's content, for which no file was named.
    Output(Vec<u8>),
    /// As JSON.
    Message(String),
    /// A line of JSON for the pytest plugin, which is to answer it.
    Line(String),
    Answer(Answer),
}

pub(crate) struct Caller {
    /// It is bounded, so tests are made no faster than they are read.
    pub(crate) events: SyncSender<Event>,
    pub(crate) progress: Arc<Progress>,
}

impl Caller {
    fn send(&self, event: Event) {
        // A caller that has gone has cancelled the work too.
        let _ = self.events.send(event);
    }
}

impl Host for Caller {
    fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    fn output(&mut self) -> Box<dyn Write + Send> {
        Box::new(Output(self.events.clone()))
    }

    fn tell(&mut self, message: Message) {
        self.send(Event::Message(message_json(&message)));
    }
}

impl Front for Caller {
    fn show(&mut self, answer: impl Outcome + Send + 'static, _: bool) -> Result<Status, Error> {
        let (status, messages) = (answer.status(), answer.messages());
        self.send(Event::Answer(Answer::new(answer, status)));
        for message in messages {
            self.tell(message);
        }
        Ok(status)
    }
}

struct Output(SyncSender<Event>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(Event::Output(bytes.into())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
