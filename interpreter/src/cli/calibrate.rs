//! `pyp --calibrate`.

use std::io::{self, Write};

use pyp::{CalibrationError, Exit};

pub fn run() -> Exit {
    let command = std::env::current_exe().map_err(|error| CalibrationError::Probe(error.to_string()));
    match command.and_then(|command| pyp::calibrate(&command, &mut io::stdout())) {
        Ok(path) => {
            let _ = writeln!(io::stdout(), "Kept in {}", path.display());
            Exit::Status(0)
        }
        Err(failure) => {
            let _ = writeln!(io::stderr(), "pyp: {failure}");
            Exit::Status(1)
        }
    }
}
