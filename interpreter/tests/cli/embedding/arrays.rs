//! Slices that are lent as NumPy arrays.

use pyp::{Array, Backend, Keyword, Runtime};

use super::{BACKENDS, assert_ran_in_parallel, raised, start};

const ADDRESS: &str = "def address(a): return a.__array_interface__['data'][0]";

#[test]
fn a_kernel_works_on_the_hosts_own_memory_and_is_kept_between_calls() {
    let source = "def fill(out, xs):\n    for i in range(len(xs)):\n        for j in range(3):\n            out[i, j] = xs[i] * j";
    for backend in BACKENDS {
        let runtime = start(backend, &format!("{source}\n{ADDRESS}"));
        for len in [3000, 0, 1, 2001] {
            let (xs, mut out): (Vec<i32>, _) = ((0..len as i32).collect(), vec![-1.0f32; 3 * len]);
            runtime.call::<()>("fill", (Array::new(&mut out, [len, 3]), Keyword("xs", &xs))).unwrap();
            assert!(out.iter().enumerate().all(|(at, &it)| it == (at / 3 * (at % 3)) as f32));
            assert_eq!(runtime.call::<usize>("address", (&xs,)).unwrap(), xs.as_ptr().addr());
        }
        if backend == Backend::Threads {
            assert_ran_in_parallel(&runtime, 2);
        }
    }
}

#[test]
fn what_the_script_keeps_becomes_its_own_copy() {
    let keepers = ["a", "a[1:].reshape(-1)", "memoryview(a)", "np.frombuffer(memoryview(a))", "np.asarray(a.data)"];
    let runtime = start(Backend::Threads, "import numpy as np");
    for keeper in keepers {
        runtime.run_string(format!("def keep(a):\n    global kept\n    kept = {keeper}\n    kept[-1] = 2.0")).unwrap();
        let mut data = vec![1.0; 100_000];
        runtime.call::<()>("keep", (&mut data,)).unwrap();
        assert_eq!(data.pop(), Some(2.0), "{keeper}");
        data.fill(7.0);
        runtime.run_string("total = sum(kept[-3:])\nfor i in range(len(kept)): kept[i] = 9.0").unwrap();
        assert_eq!(runtime.get::<f64>("total").unwrap(), 4.0, "{keeper}");
        assert!(data.iter().all(|&it| it == 7.0), "{keeper}");
    }
}

#[test]
fn an_exception_that_holds_the_array_holds_a_copy() {
    let runtime = start(Backend::Auto, "def fail(a):\n    global error\n    error = KeyError(a)\n    raise error");
    let mut data = [1u8, 2];
    assert!(raised(runtime.call::<()>("fail", (&mut data,))).starts_with("KeyError"));
    runtime.run_string("error.args[0][0] = 5").unwrap();
    assert_eq!((data, runtime.eval::<[u8; 2]>("error.args[0]").unwrap()), ([1, 2], [5, 2]));
}

#[test]
fn a_thread_of_the_script_never_has_the_hosts_memory() {
    let source = "
        import threading
        go, done = threading.Event(), threading.Event()
        def write_later(a):
            def write():
                a[0] = 1
                done.set(); go.wait()
                a[:] = 5
            global thread
            thread = threading.Thread(target=write)
            thread.start(); done.wait()
        def bump(a): a += 1";
    let (runtime, mut data) = (start(Backend::Auto, source), [0i64; 3]);
    runtime.call::<()>("write_later", (&mut data,)).unwrap();
    runtime.call::<()>("bump", (&mut data,)).unwrap();
    runtime.run_string("go.set(); thread.join()").unwrap();
    assert_eq!(data, [2, 1, 1]);
    runtime.run_string(ADDRESS).unwrap();
    // The thread is counted until it is quite gone.
    while runtime.call::<usize>("address", (&data,)).unwrap() != data.as_ptr().addr() {}
}

#[test]
fn a_shared_slice_cannot_be_written() {
    let attempts = [
        "for i in range(len(a)): a[i] = 1",
        "a += 1",
        "a.setflags(write=True); a[0] = 1",
        "b = a[:]; b.flags.writeable = True; b[0] = 1",
        "memoryview(a)[0] = 1",
        "np.frombuffer(memoryview(a), 'u1')[0] = 1",
        "np.add.at(a, 0, 1)",
        "np.random.shuffle(a)",
        "np.asarray(memoryview(a)).setflags(write=True)",
        "np.ndarray(4, 'u1', a)[0] = 1",
        "np.lib.stride_tricks.as_strided(a, (2,), (2,))[0] = 1",
        "a.sort()",
        "a.flat[0] = 1",
        "np.cumsum(a, out=a)",
        "__import__('io').BytesIO(b'1234').readinto(a)",
    ];
    let (runtime, data) = (start(Backend::Threads, "import numpy as np"), [3u8, 2, 4, 0]);
    for attempt in attempts {
        runtime.run_string(format!("def change(a):\n    {attempt}")).unwrap();
        assert!(runtime.call::<()>("change", (&data,)).is_err(), "{attempt}");
        assert_eq!(*std::hint::black_box(&data), [3, 2, 4, 0]);
    }
}

#[test]
fn a_lent_array_cannot_be_given_other_memory() {
    let runtime = Runtime::new().unwrap();
    for attempt in ["a.resize(9, refcheck=False)", "a.__setstate__(a.__reduce__()[2])"] {
        runtime.run_string(format!("def change(a):\n    assert not a.flags.owndata\n    {attempt}")).unwrap();
        assert!(raised(runtime.call::<()>("change", (&mut [1.0; 4],))).ends_with("does not own its data"), "{attempt}");
    }
}

#[test]
fn bools_stay_bools_and_bytes_need_no_alignment() {
    let source = "def spoil(a): a.view('u1')[0] = 6\ndef halves(a):\n    b = a.view('f8')\n    for i in range(len(b)): b[i] = 0.5";
    let runtime = start(Backend::Threads, source);
    let (mut bools, mut bytes) = ([false; 2], [0u8; 802]);
    runtime.call::<()>("spoil", (&mut bools,)).unwrap();
    assert_eq!(bools.map(u8::from), [1, 0]);
    let odd = &mut bytes[1..801];
    runtime.call::<()>("halves", (&mut *odd,)).unwrap();
    assert_eq!(odd, 0.5f64.to_ne_bytes().repeat(100));
}

#[test]
fn owned_arrays_are_copied_with_their_shapes() {
    let runtime = Runtime::new().unwrap();
    runtime.set("a", Array::new(vec![1i16, 2, 3, 4, 5, 6], [2, 3])).unwrap();
    assert_eq!(runtime.eval::<Array<Vec<i64>>>("a.T").unwrap(), Array::new(vec![1, 4, 2, 5, 3, 6], [3, 2]));
    assert_eq!(raised(runtime.eval::<Array<Vec<u8>>>("a")), "TypeError: expected an array of uint8, not int16");
    for shape in [vec![2, 2], vec![0], vec![usize::MAX, 3], vec![]] {
        let error = raised(runtime.call::<()>("len", (Array::new(&[1.0; 3], shape),)));
        assert!(error.starts_with("ValueError: 3 elements cannot have the shape"), "{error}");
    }
}
