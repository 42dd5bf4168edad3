//! A scratch folder to run `pyp` in, with nothing of the tester's environment but `PATH`.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use tempfile::TempDir;

pub const PYP: &str = env!("CARGO_BIN_EXE_pyp");

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().env("HOME", self.0.path());
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A shell's background job ignores Ctrl-C, and so would the child.
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        command
    }

    pub fn pyp(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(PYP);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.pyp(arguments).outcome()
    }
}

/// Runs `pyp` where there are no files.
pub fn pyp(arguments: &[&str]) -> Outcome {
    Sandbox::new().run(arguments)
}

pub trait Run {
    fn fed(&mut self, input: &str) -> Outcome;

    fn outcome(&mut self) -> Outcome {
        self.fed("")
    }
}

impl Run for Command {
    fn fed(&mut self, input: &str) -> Outcome {
        let mut child = self.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    /// The run succeeded, with exactly this output and no complaint.
    #[track_caller]
    pub fn printed(&self, expected: &str) {
        assert_eq!((self.status.code(), self.stdout.as_str(), self.stderr.as_str()), (Some(0), expected, ""));
    }

    #[track_caller]
    pub fn failed(&self, status: i32, complaint: &str) {
        assert_eq!(self.status.code(), Some(status), "{self:?}");
        assert!(self.stderr.contains(complaint) && !self.stderr.contains("panicked"), "{self:?}");
    }
}
