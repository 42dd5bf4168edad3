//! Runs one command to its end, a time limit or Ctrl-C, and times it.
//!
//! The command gets a process group of its own, which is killed afterwards, so nothing that it started slows the next
//! run. The terminal's signals do not reach that group: the first run catches them here instead, for good.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How soon a time limit or Ctrl-C is noticed. The end of a command is noticed at once.
const TICK: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Finished {
    /// From the start of the process to its exit.
    pub seconds: f64,
    /// User and system time, of all its threads and of the children that it waited for.
    pub cpu_seconds: f64,
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Fails with [`io::ErrorKind::TimedOut`] after `limit`, and with [`io::ErrorKind::Interrupted`] from the time that
/// this process is asked to end. `tick` is called now and then. The command's stdin is left as the caller set it.
pub fn run(command: &mut Command, limit: Duration, mut tick: impl FnMut()) -> io::Result<Finished> {
    catch_signals();
    // Files never fill up as pipes do, and need no reader that would compete for a core.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let start = Instant::now();
    let id = command.spawn().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot run {}: {error}", command.get_program().display()))
    });
    let id = id?.id();
    let (sender, ended) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || {
        wait_for_end(id);
        sender.send(start.elapsed())
    });
    let time = loop {
        match ended.recv_timeout(TICK.min(limit.saturating_sub(start.elapsed()))) {
            _ if INTERRUPTED.load(Relaxed) => break Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted")),
            Ok(time) => break Ok(time),
            Err(_) if start.elapsed() >= limit => break Err(io::ErrorKind::TimedOut.into()),
            Err(_) => tick(),
        }
    };
    let (status, cpu_seconds) = kill_and_reap(id.cast_signed())?;
    Ok(Finished { seconds: time?.as_secs_f64(), cpu_seconds, status, stdout: read(stdout)?, stderr: read(stderr)? })
}

impl Finished {
    /// The last line of stderr, which is where Python names an exception.
    pub fn complaint(&self) -> String {
        String::from_utf8_lossy(&self.stderr).trim_end().lines().last().unwrap_or_default().to_owned()
    }
}

fn catch_signals() {
    extern "C" fn note(_: libc::c_int) {
        INTERRUPTED.store(true, Relaxed);
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
            // SAFETY: the handler only stores to an atomic.
            unsafe {
                // `nohup` means it.
                if libc::signal(signal, note as *const () as libc::sighandler_t) == libc::SIG_IGN {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
        }
    });
}

/// Leaves the child unreaped, so that its id cannot pass to another process.
fn wait_for_end(id: u32) {
    // SAFETY: the structure is plain numbers, and `waitid` only fills it in.
    unsafe { libc::waitid(libc::P_PID, id, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT) };
}

/// Gives the child's status and its CPU time.
fn kill_and_reap(id: libc::pid_t) -> io::Result<(ExitStatus, f64)> {
    // SAFETY: the structure is plain numbers.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    // SAFETY: the child is unreaped, so the id is still its own and its group's. `wait4` only fills in the two.
    let reaped = unsafe {
        libc::killpg(id, libc::SIGKILL);
        // It may have left its group.
        libc::kill(id, libc::SIGKILL);
        libc::wait4(id, &mut status, 0, &mut usage)
    };
    if reaped < 0 {
        return Err(io::Error::last_os_error());
    }
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    Ok((ExitStatus::from_raw(status), seconds(usage.ru_utime) + seconds(usage.ru_stime)))
}

fn read(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
