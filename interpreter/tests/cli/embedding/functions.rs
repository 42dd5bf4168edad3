//! Rust functions that Python calls.

use std::sync::{Arc, Mutex};

use pyp::{Backend, Error, Module, Object, Runtime};

use super::{BACKENDS, assert_ran_in_parallel, builder, raised, start};

#[test]
fn errors_and_panics_become_exceptions() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let own_log = Arc::clone(&log);
    let module = Module::new("host")
        .function("log", move |line: String| own_log.lock().unwrap().push(line))
        .function("parse", |text: String| text.parse::<i32>())
        .function("find", |key: String| Err::<(), _>(Error::exception("KeyError", key)))
        .function("crash", || -> i32 { panic!("on purpose") });
    let runtime = Runtime::new().unwrap();
    runtime.register_module(module).unwrap();
    runtime.register_module(Module::new("host.inner").value("N", 3)).unwrap();
    runtime.run_string("from host import *\nimport host.inner\nlog(str(parse('4') * host.inner.N))").unwrap();
    assert_eq!(*log.lock().unwrap(), ["12"]);

    assert_eq!(raised(runtime.run_string("parse('x')")), "RuntimeError: invalid digit found in string");
    assert_eq!(raised(runtime.run_string("find('k')")), "KeyError: 'k'");
    assert_eq!(raised(runtime.run_string("crash()")), "RuntimeError: crash() panicked: on purpose");
    assert_eq!(raised(runtime.run_string("log(1)")), "TypeError: expected str, not int");
    assert_eq!(raised(runtime.run_string("log()")), "TypeError: log() takes 1 argument (0 given)");
    assert_eq!(raised(runtime.run_string("log(line='')")), "TypeError: log() takes no keyword arguments");
    drop(runtime);
    assert_eq!(Arc::strong_count(&log), 1, "the closure outlived the runtime");
}

#[test]
fn a_function_may_call_back_from_any_of_pythons_threads() {
    let runtime = start(Backend::Auto, "from concurrent.futures import ThreadPoolExecutor");
    runtime.register("twice", |f: Object, x: i64| f.call::<i64>((f.call::<i64>((x,))?,))).unwrap();
    assert_eq!(runtime.eval::<i64>("twice(lambda x: twice(lambda y: y * 2, x), 1)").unwrap(), 16);
    let pooled = "list(ThreadPoolExecutor(2).map(twice, [abs] * 3, [-1, -2, -3]))";
    assert_eq!(runtime.eval::<Vec<i64>>(pooled).unwrap(), [1, 2, 3]);
    assert!(raised(runtime.eval::<()>("twice(lambda x: x // 0, 1)")).starts_with("ZeroDivisionError"));
}

#[test]
fn an_exception_passes_through_a_function_as_the_same_object() {
    let source = "
        class Own(Exception): pass
        def caught(through, error):
            def fail(): raise error
            try: through(fail)
            except BaseException as seen: return seen is error or repr(seen)";
    let runtime = start(Backend::Auto, source);
    runtime.register("relay", |f: Object| f.call::<()>(())).unwrap();
    runtime.register("replace", |f: Object| f.call::<()>(()).map_err(|_| "other")).unwrap();
    for error in ["Own(1, 2)", "KeyError('k')", "OSError(2, 'gone')", "SystemExit(300)"] {
        assert!(runtime.eval::<bool>(&format!("caught(relay, {error})")).unwrap());
        assert!(runtime.eval::<bool>(&format!("caught(lambda f: relay(lambda: relay(f)), {error})")).unwrap());
    }
    assert_eq!(runtime.eval::<String>("caught(replace, Own())").unwrap(), "RuntimeError('other')");
}

#[test]
fn a_function_may_use_another_runtime_but_not_through_it_its_own() {
    let (outer, inner) = (Runtime::new().unwrap(), Runtime::new().unwrap());
    let eval: Object = outer.get("len").unwrap();
    inner.register("back", move || eval.call::<i32>(("",))).unwrap();
    outer.register("inner", move |code: String| inner.eval::<i32>(&code)).unwrap();
    assert_eq!(outer.eval::<i32>("inner('__import__(\"gc\").collect() * 0 + 6') * 7").unwrap(), 42);
    assert!(raised(outer.eval::<i32>("inner('back()')")).contains("cannot be entered"));
}

#[test]
fn a_pure_function_runs_in_parallel_loops_with_the_interpreters_results() {
    let source =
        "def run(out, xs):\n    for i in range(len(xs)):\n        out[i] = mix(xs[i], i, odd(i), 2, 0.5, xs[i])";
    let mix = |a: f64, i: usize, odd: bool, b: f64, c: f32, d: i16| {
        if odd { a * b + i as f64 } else { f64::from(c * f32::from(d)) }
    };
    let xs: Vec<u8> = (0..=255).cycle().take(20_000).collect();
    let expected = xs.iter().enumerate().map(|(i, &x)| mix(x.into(), i, i % 2 == 1, 2.0, 0.5, x.into()));
    for backend in BACKENDS {
        let (runtime, mut out) = (start(backend, source), vec![0.0; xs.len()]);
        runtime.register_pure("mix", mix).unwrap();
        runtime.register_pure("odd", |i: i64| i % 2 == 1).unwrap();
        runtime.call::<()>("run", (&mut out, &xs)).unwrap();
        assert!(out.iter().copied().eq(expected.clone()));
        if backend == Backend::Threads {
            assert_ran_in_parallel(&runtime, 2);
        }
        // Compiled code must notice that the name now means another.
        runtime.register_pure("odd", |_: i64| true).unwrap();
        runtime.call::<()>("run", (&mut out, &xs)).unwrap();
        assert_eq!(out[10], 30.0);
    }
}

#[test]
fn a_function_that_is_not_pure_is_called_in_order() {
    let (runtime, seen) = (builder(Backend::Threads).build().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let own_seen = Arc::clone(&seen);
    runtime.register("note", move |i: i32| own_seen.lock().unwrap().push(i)).unwrap();
    runtime.run_string("for i in range(3000): note(i)").unwrap();
    assert!(seen.lock().unwrap().iter().copied().eq(0..3000));
}

#[test]
fn a_pure_function_that_fails_leaves_the_sequential_state() {
    let runtime = start(Backend::Threads, "def run(out, f):\n    for i in range(len(out)):\n        out[i] = f(i)");
    let len: Object = runtime.get("len").unwrap();
    let bad = |i| i % 1000 == 255 && i > 0;
    let cases = [
        (pyp::Function::pure("f", move |i: i64| if bad(i) { Err("bad") } else { Ok(1) }), 255, "RuntimeError: bad"),
        (
            pyp::Function::pure("f", move |i: i64| if bad(i) { panic!("no") } else { 1 }),
            255,
            "RuntimeError: f() panicked: no",
        ),
        (pyp::Function::pure("f", |_: u8| 1), 256, "OverflowError: int does not fit in u8"),
        (pyp::Function::pure("f", move |_: i64| len.call::<i64>(("",))), 0, "RuntimeError: a pure function"),
    ];
    for (function, done, error) in cases {
        let mut out = vec![0i64; 5000];
        assert!(raised(runtime.call::<()>("run", (&mut out, function))).starts_with(error), "{error}");
        assert!(out.iter().enumerate().all(|(i, &it)| it == i64::from(i < done)), "{error}");
    }
}
