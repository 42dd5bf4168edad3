//! Which `numpy` is imported, and what the built-in one says where it has less than the real one.

use crate::sandbox::{Sandbox, pyp};

#[test]
fn the_built_in_numpy_gives_way_to_a_programs_own_but_not_to_the_real_one() {
    let sandbox = Sandbox::new();
    sandbox.write("numpy/__init__.py", "print('mine')");
    sandbox.run(&["-c", "import numpy"]).printed("mine\n");
    sandbox.write("numpy/__config__.py", "").write("numpy/exceptions.py", "print('real')");
    sandbox.run(&["-c", "import numpy.exceptions; print(numpy.zeros(2).size)"]).printed("2\n");
}

#[test]
fn what_is_not_supported_is_named() {
    for (attempt, complaint) in [
        ("np.array(['a'])", "arrays of strings, such as 'a'"),
        ("np.array([None])", "arrays of objects (dtype=object), such as this 'NoneType'"),
        ("np.array([2**64])", "integers beyond 64 bits"),
        ("np.zeros(2, object)", "does not support dtype=object"),
        ("np.zeros(2, 'datetime64[D]')", "does not support dtype 'datetime64[D]'"),
        ("np.zeros(2, 'longdouble')", "does not support dtype 'longdouble'"),
        ("np.zeros(2, '>f8')", "does not support dtype '>f8'"),
        ("np.zeros(2, [('x', float)])", "structured dtypes"),
        ("class Grid(np.ndarray): pass", "'numpy.ndarray' is not an acceptable base type"),
    ] {
        pyp(&["-c", &format!("import numpy as np\n{attempt}")]).failed(1, complaint);
    }
}
