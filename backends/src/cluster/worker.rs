//! The life of a rank other than 0: it compiles the IR that it is sent for its own processor, and runs jobs on its threads.

use pyp_analyzer::helpers::Helper;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::greeting::Welcome;
use super::ledger::Ledger;
use super::orders::{Job, Order, Work};
use super::post::{Letter, Post, fail};
use crate::code::CompileError;
use crate::helpers::Helpers;
use crate::lower::Target;
use crate::parallel::{Guest, Machine};
use crate::{forks, nan};

struct Worker {
    machine: Machine,
    ledger: Ledger,
    /// Programs as they came, until they are first used.
    sources: FxHashMap<u64, Vec<u8>>,
    kernels: FxHashMap<u64, Guest>,
    helpers: FxHashMap<u64, Helpers>,
}

pub fn serve(post: &'static Post, welcome: Welcome) {
    // Ctrl-C is the program's to handle. If that ends it, rank 0 says so.
    // SAFETY: ignoring a signal is always valid.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    nan::number_apart(post.rank);
    let machine = Machine::new(welcome.threads, welcome.forced, Target { attention: &post.attention, stress: false });
    let (ledger, sources, kernels, helpers) = Default::default();
    let mut worker = Worker { machine, ledger, sources, kernels, helpers };
    loop {
        let (_, letter) = post.receive();
        let answer = match letter.open() {
            (Order::Quit, _) => return post.close(),
            (Order::Echo, _) => Letter::new(&(), Vec::new()),
            (Order::Job(job), bulk) => {
                let mut duty = post.duty.lock();
                duty.current = job.number;
                post.attention.lower();
                drop(duty);
                worker.run(*job, bulk).unwrap_or_else(|error| fail(&format!("rank {}: {error}", post.rank)))
            }
        };
        drop(letter);
        post.send(0, &answer);
    }
}

impl Worker {
    fn run(&mut self, job: Job, bulk: &[u8]) -> Result<Letter, CompileError> {
        let Self { machine, ledger, sources, kernels, helpers } = self;
        for id in &job.retired {
            drop((kernels.remove(id), helpers.remove(id)));
        }
        sources.extend(job.programs);
        ledger.unpack(job.parcel, bulk, None);
        let (mut inputs, mut in_use) = (Vec::new(), None);
        if let Some(run) = job.helpers {
            if let Some(all) = decode::<Vec<Helper>>(sources.remove(&run.program))? {
                helpers
                    .entry(run.program)
                    .insert_entry(Helpers::compile_for(&all, true, machine)?)
                    .get()
                    .optimise(machine);
            }
            inputs = ledger.resolve(run.inputs);
            let helpers = helpers.get_mut(&run.program).expect("a program comes before its first use");
            (helpers.inputs, helpers.frames) = (inputs.as_ptr(), run.frames);
            in_use = Some(&*helpers);
        }
        // SAFETY: rank 0 has named each reference in the job, and has sent all the elements that it may touch.
        unsafe {
            match job.work {
                Work::Call(call) => {
                    Ok(forks::serve(call, in_use.expect("a call is to a helper"), &inputs, ledger, machine))
                }
                Work::Chunks(chunks) => {
                    if let Some(kernel) = decode(sources.remove(&chunks.kernel))? {
                        kernels.insert(chunks.kernel, Guest::new(kernel, machine)?);
                    }
                    let guest = kernels.get_mut(&chunks.kernel).expect("a program comes before its first use");
                    guest.serve(chunks, in_use, ledger, machine)
                }
            }
        }
    }
}

fn decode<T: DeserializeOwned>(source: Option<Vec<u8>>) -> Result<Option<T>, CompileError> {
    source
        .map(|bytes| postcard::from_bytes(&bytes))
        .transpose()
        .map_err(|error| CompileError::Broken(error.to_string()))
}
