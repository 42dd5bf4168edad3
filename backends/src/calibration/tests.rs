//! The choice of the GPU, with the rates of an H100.

use std::path::Path;

use pyp_analyzer::cost::{Operations, Prospect, Rates, Work};

fn h100() -> Rates {
    super::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/calibrations/h100.json")).unwrap()
}

/// A nest with so many results of 8 bytes, each of so many cycles, from one array of the same size.
fn nest(results: f64, cycles: f64) -> Work {
    let operations = Operations { inline: results * cycles, ..Operations::default() };
    Work { trips: results, operations, bytes: 16.0 * results, written: 8.0 * results, width: results, is_exact: true }
}

/// On 16 cores, with the data staying on the device for `stay` of its entries at a time.
fn prospect(work: Work, entries: f64, stay: f64) -> Prospect {
    let rates = h100();
    let (on_cpu, on_gpu) = (rates.on_cpu(&work, true, 16), rates.gpu.unwrap().entry(&work, work.width, true));
    Prospect { on_cpu, on_gpu, entries, stay, upload: work.bytes, download: work.written, ..Prospect::default() }
}

fn pays(prospect: Prospect) -> bool {
    h100().gpu.unwrap().pays(&prospect)
}

fn ready(prospect: Prospect) -> Prospect {
    Prospect { is_open: true, is_compiled: true, ..prospect }
}

#[test]
fn a_product_must_outlast_opening_the_device() {
    let product = |n: f64| prospect(nest(n * n, 4.5 * n), 1.0, 1.0);
    assert!(pays(product(6000.0)));
    assert!(!pays(product(2000.0)));
    assert!(pays(ready(product(2000.0))));
    assert!(!pays(ready(product(100.0))));
}

#[test]
fn a_sweep_pays_for_its_transfers_only_if_its_data_stays() {
    let sweep = nest(4096.0 * 4096.0, 8.0);
    assert!(pays(prospect(sweep, 1000.0, 1000.0)));
    assert!(!pays(prospect(sweep, 1000.0, 1.0)));
    assert!(!pays(ready(prospect(sweep, 1.0, 1.0))));
}

#[test]
fn short_launches_starve_the_device() {
    let (gpu, work) = (h100().gpu.unwrap(), nest(1000.0, 4.0));
    assert_eq!(gpu.entry(&work, work.width, true), gpu.launch);
    let on_cpu = h100().on_cpu(&work, true, 1);
    assert!(!pays(ready(Prospect { on_cpu, ..prospect(work, 1e7, 1e7) })));
}

#[test]
fn a_few_long_iterations_leave_the_device_idle() {
    assert!(!pays(prospect(nest(256.0, 1e10), 1.0, 1.0)));
    assert!(pays(prospect(nest(256e4, 1e6), 1.0, 1.0)));
}

#[test]
fn a_device_that_measures_slower_is_left() {
    let resident = ready(Prospect { upload: 0.0, ..prospect(nest(1e7, 8.0), 1000.0, 1000.0) });
    assert!(pays(resident));
    assert!(!pays(Prospect { on_gpu: 1.1 * resident.on_cpu, ..resident }));
}
