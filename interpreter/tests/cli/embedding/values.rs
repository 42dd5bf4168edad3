//! Values, objects and errors, in both directions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pyp::{Backend, Bytes, Error, Keyword, Object, Runtime};

use super::{raised, start};

#[test]
fn values_keep_their_types_there_and_back() {
    let runtime = start(Backend::Auto, "def same(x): return x");
    let value = (
        (true, -7i8, u64::MAX, i128::MIN, 0.1f64, 0.5f32, 'é'),
        (String::from("text"), Bytes(vec![0, 255]), None::<i32>, Some(vec![[1, 2]])),
        (BTreeMap::from([(1, 2.5)]), BTreeSet::from([3]), HashMap::from([("k".to_owned(), ())])),
    );
    assert_eq!(
        runtime.call::<String>("repr", (value.clone(),)).unwrap(),
        "((True, -7, 18446744073709551615, -170141183460469231731687303715884105728, 0.1, 0.5, 'é'), \
         ('text', b'\\x00\\xff', None, [[1, 2]]), ({1: 2.5}, {3}, {'k': None}))"
    );
    assert_eq!(value, runtime.call("same", (value.clone(),)).unwrap());

    runtime.set("n", 4).unwrap();
    assert_eq!(runtime.eval::<Vec<f64>>(" (i / 2 for i in range(n))").unwrap(), [0.0, 0.5, 1.0, 1.5]);
    assert_eq!(runtime.get::<u8>("n").unwrap(), 4);
    assert_eq!(runtime.call::<i32>("int", ("ff", Keyword("base", 16))).unwrap(), 255);
}

#[test]
fn a_value_that_does_not_fit_is_an_exception() {
    let runtime = Runtime::new().unwrap();
    assert_eq!(raised(runtime.eval::<u8>("256")), "OverflowError: int does not fit in u8");
    assert!(raised(runtime.eval::<i64>("1.5")).starts_with("TypeError"));
    assert!(raised(runtime.eval::<f64>("'1.5'")).starts_with("TypeError"));
    assert_eq!(raised(runtime.eval::<bool>("1")), "TypeError: expected bool, not int");
    assert_eq!(raised(runtime.eval::<Vec<String>>("'abc'")), "TypeError: expected a collection, not str");
    assert_eq!(raised(runtime.eval::<(i32, i32)>("1, 2, 3")), "ValueError: expected 2 items, not 3");
    assert!(raised(runtime.eval::<()>("x = 1")).starts_with("SyntaxError"));
    assert_eq!(raised(runtime.call::<()>("missing", ())), "NameError: name 'missing' is not defined");
    assert!(raised(runtime.call::<()>("dict", (Keyword("a", 1), Keyword("a", 2)))).starts_with("TypeError"));
}

#[test]
fn an_error_in_compiled_code_has_the_whole_traceback() {
    let source =
        "def inner(i):\n    return 1 // (900 - i)\ndef outer():\n    return sum([inner(i) for i in range(1000)])";
    let runtime = start(Backend::Threads, source);
    let error: Box<dyn std::error::Error + Send + Sync> = runtime.call::<()>("outer", ()).unwrap_err().into();
    let text = error.to_string();
    assert!(text.contains("line 4, in outer") && text.contains("line 2, in inner"), "{text}");
    assert!(matches!(runtime.call::<()>("exit", (4,)), Err(Error::Exit(4))));
    assert_eq!(runtime.call::<i32>("inner", (899,)).unwrap(), 1);
}

#[test]
fn an_object_lives_as_long_as_its_handles_and_its_runtime() {
    let runtime = start(Backend::Auto, "log = []\nclass Box:\n    def __del__(self): log.append(self.n)");
    let boxed: Object = runtime.call("Box", ()).unwrap();
    boxed.set("n", 5).unwrap();
    assert_eq!(runtime.call::<i32>("getattr", (&boxed, "n")).unwrap(), 5);
    let other = Runtime::new().unwrap();
    assert_eq!(raised(other.set("x", &boxed)), "TypeError: this object belongs to another runtime");

    let log: Object = runtime.get("log").unwrap();
    std::thread::spawn(move || drop(boxed)).join().unwrap();
    assert_eq!(log.extract::<Vec<i32>>().unwrap(), [5]);
    drop(runtime);
    assert!(matches!(log.call_method::<()>("clear", ()), Err(Error::Closed)));
}
