//! A child process that cannot hang a test or outlive it.

use std::fmt;
use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;

const POLL: Duration = Duration::from_millis(2);

/// A started process, with a temporary folder of its own. Its output goes to files, so it never blocks on a full pipe.
pub struct Running {
    child: Child,
    folder: TempDir,
}

/// What a process left behind.
pub struct Finished {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let file = |name| File::create(folder.path().join(name)).expect("a temporary file");
        // Launchers of MPI jobs share a folder in there, and one that ends removes it under one that is starting.
        command.env("TMPDIR", folder.path());
        let child = command.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr")).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot start {}: {error}", command.get_program().display()));
        Self { child, folder }
    }

    /// Whether `text` appeared on stdout before the process ended or the time ran out.
    pub fn wait_for_output(&mut self, text: &str, limit: Duration) -> bool {
        let deadline = Instant::now() + limit;
        while !self.read("stdout").contains(text) && self.is_alive() && Instant::now() < deadline {
            sleep(POLL);
        }
        self.read("stdout").contains(text)
    }

    pub fn is_alive(&mut self) -> bool {
        self.status().is_none()
    }

    /// Sends a signal, unless the process has ended.
    pub fn signal(&mut self, signal: libc::c_int) {
        if self.is_alive() {
            // SAFETY: `kill` touches no memory. The child has not been reaped, so the id is still its own.
            unsafe { libc::kill(self.child.id().cast_signed(), signal) };
        }
    }

    pub fn finish(mut self, limit: Duration) -> Finished {
        let deadline = Instant::now() + limit;
        while self.is_alive() && Instant::now() < deadline {
            sleep(POLL);
        }
        Finished { status: self.status(), stdout: self.read("stdout"), stderr: self.read("stderr") }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("the child's status")
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).expect("the child's output")).into_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only when the child is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Finished {
    /// Exited with status 0, and no thread panicked on the way.
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success()) && !self.stderr.contains("panicked at")
    }
}

/// How it ended, with the start of stderr.
impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "{status}")?,
            None => write!(f, "timed out")?,
        }
        self.stderr.lines().filter(|line| !line.is_empty()).take(12).try_for_each(|line| write!(f, "\n    {line:.300}"))
    }
}

/// The first line at which two outputs part, or `None` if they are equal.
pub fn first_difference(expected: &str, actual: &str) -> Option<String> {
    let mut actual_lines = actual.split('\n');
    for (number, wanted) in expected.split('\n').enumerate() {
        let got = actual_lines.next().unwrap_or("<end of output>");
        if wanted != got {
            // Lines hold whole lists, so show the stretch around the first character that differs.
            let same = wanted.chars().zip(got.chars()).take_while(|(a, b)| a == b).count();
            let excerpt = |line: &str| match same {
                0..100 => format!("{line:.160}"),
                _ => format!("{line:.20} ... {:.120}", line.chars().skip(same - 50).collect::<String>()),
            };
            return Some(format!(
                "line {}\n    expected {}\n    got      {}",
                number + 1,
                excerpt(wanted),
                excerpt(got)
            ));
        }
    }
    actual_lines.next().map(|extra| format!("extra output\n    {extra:.160}"))
}
