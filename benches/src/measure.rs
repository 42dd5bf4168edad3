//! Single measurements of one Python command.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;

/// Long enough for an endless loop to reach its last tier.
const WARM_UP: Duration = Duration::from_millis(400);
/// An endless loop ends itself after this long, so that a missed Ctrl-C is an error and not a hang.
const GIVE_UP_SECONDS: u32 = 10;

/// The path of pyp or CPython.
pub struct Python(pub PathBuf);

pub struct Timed {
    pub seconds: f64,
    pub stdout: Vec<u8>,
}

impl Python {
    /// From starting the process to its exit.
    pub fn time(&self, arguments: &[&OsStr]) -> Result<Timed> {
        let start = Instant::now();
        let output = self.spawn(arguments)?.wait_with_output()?;
        let seconds = start.elapsed().as_secs_f64();
        if !output.status.success() {
            return Err(format!("{} {arguments:?} failed: {}", self.0.display(), output.status).into());
        }
        Ok(Timed { seconds, stdout: output.stdout })
    }

    /// What pyp says about each compilation of a program.
    pub fn visits(&self, program: &Path) -> Result<String> {
        let output = Command::new(&self.0).arg(program).env("PYP_DUMP", "visits").output()?;
        if !output.status.success() {
            return Err(format!("{} failed: {}", program.display(), output.status).into());
        }
        Ok(String::from_utf8(output.stderr)?)
    }

    /// Seconds from Ctrl-C to the `except` clause around `endless`, a loop that updates `total`.
    pub fn interrupt(&self, endless: &str) -> Result<f64> {
        let code = format!(
            "import signal
def spin(total):
    {endless}
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm({GIVE_UP_SECONDS})
try:
    print('ready', flush=True)
    spin(0)
except KeyboardInterrupt:
    print('stopped', flush=True)"
        );
        let mut child = self.spawn(&["-c".as_ref(), code.as_ref()])?;
        let mut lines =
            BufReader::new(child.stdout.take().expect("stdout is piped")).lines().map_while(|line| line.ok());
        lines.next();
        sleep(WARM_UP);
        let start = Instant::now();
        // SAFETY: `kill` touches no memory. The child has not been reaped, so the id is still its own.
        unsafe { libc::kill(child.id().cast_signed(), libc::SIGINT) };
        let answer = lines.next();
        let seconds = start.elapsed().as_secs_f64();
        let status = child.wait()?;
        match answer.as_deref() {
            Some("stopped") => Ok(seconds),
            _ => Err(format!("{} did not answer Ctrl-C: {status}", self.0.display()).into()),
        }
    }

    fn spawn(&self, arguments: &[&OsStr]) -> Result<Child> {
        let child = Command::new(&self.0).args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        child.map_err(|error| format!("cannot run {}: {error}", self.0.display()).into())
    }
}
