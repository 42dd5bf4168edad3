//! Finds out whether a launcher has started several copies of the command, and has them work as one.

#[cfg(feature = "mpi")]
mod mpi_link;

use std::env;
use std::time::Duration;

use pyp::{Backend, Error, Options};
use pyp_backends::cluster::{self, Link, Role, Terms};

/// Where Open MPI, MPICH and Slurm's `srun` give the size of the job, and this process's rank.
const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"],
    ["PMI_SIZE", "PMI_RANK"],
    ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID"],
];
const PATIENCE: u64 = 60;

/// Returns whether this process is to run the program. Another rank returns once the job is over.
pub fn take_place(options: &mut Options) -> Result<bool, Error> {
    let number = |name: &str| env::var(name).ok().and_then(|text| text.parse::<usize>().ok());
    let launch = LAUNCHERS.iter().find_map(|[size, rank]| Some((number(size)?, number(rank)?)));
    let Some((size @ 2.., rank)) = launch.filter(|_| env::var_os("PYP_ALONE").is_none_or(|value| value != "1")) else {
        return Ok(true);
    };
    let patience = env::var("PYP_PATIENCE").map_or(Ok(PATIENCE), |text| {
        let seconds = text.parse().ok().filter(|&seconds| seconds > 0);
        seconds.ok_or_else(|| Error::Option(format!("PYP_PATIENCE: expected whole seconds from 1 up, got '{text}'")))
    })?;
    // A child started through `sys.executable` inherits the launcher's variables, but is no rank.
    // SAFETY: no other thread has been started yet.
    unsafe { env::set_var("PYP_ALONE", "1") };
    let link = match open().and_then(|link| is_whole(link, size)) {
        Ok(link) => link,
        // The launcher would end rank 0 before it had said why, if another failed first.
        Err(_) if rank > 0 => return Ok(false),
        Err(problem) => {
            eprintln!(
                "pyp: this is one of {size} ranks, but {problem}. To run the script {size} times, set PYP_ALONE=1."
            );
            return Err(Error::Exit(1));
        }
    };
    let terms = Terms {
        threads: options.threads.map(Into::into),
        is_wanted: matches!(options.backend, Backend::Auto | Backend::Cluster),
        forced: options.backend == Backend::Cluster,
        patience: Duration::from_secs(patience),
    };
    let Role::Leader(threads) = cluster::join(link, terms) else { return Ok(false) };
    options.threads = threads.try_into().ok();
    Ok(true)
}

fn is_whole(link: Box<dyn Link>, size: usize) -> Result<Box<dyn Link>, &'static str> {
    (link.place().1 == size).then_some(link).ok_or("the MPI that pyp was built with does not belong to this launcher")
}

fn open() -> Result<Box<dyn Link>, &'static str> {
    cfg_select! {
        feature = "mpi" => mpi_link::open(),
        _ => Err("pyp was built without MPI: build it with `--features mpi`"),
    }
}
