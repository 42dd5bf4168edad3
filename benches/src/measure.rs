//! Single measurements of one Python command.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pyp_measure::process::{self, Finished};

use crate::Result;

/// Long enough for an endless loop to reach its last tier.
const WARM_UP: Duration = Duration::from_millis(400);
/// An endless loop ends itself after this long, so that a missed Ctrl-C is an error and not a hang.
const GIVE_UP_SECONDS: u32 = 10;

/// The path of pyp or of a peer.
pub struct Python(pub PathBuf);

impl Python {
    pub fn time(&self, arguments: &[&OsStr]) -> Result<Finished> {
        Self::run(&mut self.command(arguments))
    }

    /// What pyp says about each compilation of a program.
    pub fn visits(&self, program: &Path) -> Result<String> {
        let mut command = self.command(&[program.as_os_str()]);
        command.env("PYP_DUMP", "visits");
        Ok(String::from_utf8(Self::run(&mut command)?.stderr)?)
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
        let mut child = self.command(&["-c".as_ref(), code.as_ref()]).stdout(Stdio::piped()).spawn()?;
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

    pub fn command(&self, arguments: &[&OsStr]) -> Command {
        let mut command = Command::new(&self.0);
        command.args(arguments).stdin(Stdio::null());
        command
    }

    /// Fails unless the command succeeds.
    pub fn run(command: &mut Command) -> Result<Finished> {
        let run = process::run(command, Duration::MAX, || ())?;
        if !run.status.success() {
            let (program, stderr) = (command.get_program().display(), String::from_utf8_lossy(&run.stderr));
            return Err(format!("{program} failed with {}\n{}", run.status, stderr.trim_end()).into());
        }
        Ok(run)
    }
}
