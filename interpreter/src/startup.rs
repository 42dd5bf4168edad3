//! Brings up the VM with its standard library and pyp's repairs.

use std::ffi::OsString;
use std::sync::Arc;

use pyp_stdlib_shims::patch;
use rustls::crypto::ring;
use rustpython_stdlib::ssl::providers::CryptoExt;
use rustpython_vm::builtins::PyModule;
use rustpython_vm::common::rc::PyRc;
use rustpython_vm::function::{FuncArgs, KwArgs};
use rustpython_vm::{Interpreter, InterpreterBuilder, PyObjectRef, PyRef, PyResult, VirtualMachine};

use crate::stop::{self, Stopper};
use crate::{Builder, output, search_path};

/// Makes the VM, on the stack that will run it. No code of the user's runs yet.
pub(crate) fn boot(builder: &Builder, stopper: &Arc<Stopper>) -> Interpreter {
    provide_cryptography();
    let paths = search_path::layout(builder);
    let mut settings = builder.settings.clone();
    // The VM panics on an encoding that it does not know, so `configure` applies this.
    settings.stdio_encoding = None;
    let vm = InterpreterBuilder::new().settings(settings);
    let mut modules = rustpython_stdlib::stdlib_module_defs(&vm.ctx);
    modules.extend([pyp_decimal::module_def(&vm.ctx), pyp_numpy::module_def(&vm.ctx)]);
    let vm = vm.add_frozen_modules(pyp_decimal::FROZEN_MODULES).add_frozen_modules(pyp_numpy::FROZEN_PACKAGE);
    let vm = vm.add_frozen_modules(pyp_companion::FROZEN_PACKAGE);
    let signals = stop::listen_on_main_thread(stopper);
    let vm = vm.add_native_modules(&modules).add_frozen_modules(rustpython_pylib::FROZEN_STDLIB).init_hook(|vm| {
        PyRc::get_mut(&mut vm.state).expect("hooks run before the state is shared").config.paths = paths;
        // Starting makes next to no garbage, so collections would only cost time.
        vm.state.gc.disable();
        vm.set_user_signal_channel(signals);
    });
    let interpreter = pyp_stdlib_shims::build_repaired(vm);
    interpreter.enter_and_expect(pyp_speedups::install, "the speed-ups do not fit this VM");
    interpreter
}

/// Fills in `sys` and imports `site`, which may run the user's `.pth` files.
pub(crate) fn configure(vm: &VirtualMachine, builder: &Builder) -> PyResult<()> {
    let sys = &vm.sys_module;
    sys.set_attr("argv", decode_all(vm, builder.argv.iter().cloned()), vm)?;
    sys.set_attr("orig_argv", decode_all(vm, std::env::args_os()), vm)?;
    if let Some(prefix) = &builder.pycache_prefix {
        sys.set_attr("pycache_prefix", vm.fsdecode(prefix), vm)?;
    }
    search_path::set(vm, builder)?;

    for (name, writer) in [("stdout", &builder.stdout), ("stderr", &builder.stderr)] {
        writer.iter().try_for_each(|writer| output::redirect(name, writer, vm))?;
    }
    if builder.is_guest() {
        leave_signals_to_host(vm)?;
        stop::make_builtins_listen(vm)?;
    }

    let settings = &builder.settings;
    if let Some(encoding) = &settings.stdio_encoding {
        let errors = settings.stdio_errors.as_deref().unwrap_or("strict");
        for (stream, errors) in [("stdin", errors), ("stdout", errors), ("stderr", "backslashreplace")] {
            let choices = [("encoding", encoding.as_str()), ("errors", errors)];
            let choices: KwArgs =
                choices.into_iter().map(|(name, text)| (name.to_owned(), vm.new_pyobj(text))).collect();
            vm.call_method(&*sys.get_attr(stream, vm)?, "reconfigure", FuncArgs::from(choices))?;
        }
    }
    if settings.faulthandler {
        vm.call_method(&*vm.import("faulthandler", 0)?, "enable", ())?;
    }
    if !settings.warnoptions.is_empty() {
        vm.import("warnings", 0)?;
    }
    if settings.import_site {
        vm.import("os", 0)?;
    }
    // All that exists so far lasts until the end, so no collection needs to look at it, not even the last ones.
    vm.state.gc.freeze();
    vm.state.gc.enable();
    pyp_stdlib_shims::collect_old_cycles(vm);

    vm.ensure_main_module()?.dict().set_item("__builtins__", vm.builtins.clone().into(), vm)?;
    if settings.import_site {
        search_path::add_site_packages(vm, builder)?;
    }
    if builder.companion {
        let (python, virtual_env) = (builder.companion_python.as_deref(), builder.virtual_env.as_deref());
        pyp_companion::install(vm, &pyp_companion::Settings { python, virtual_env, explain: builder.options.explain })?;
    }
    Ok(())
}

/// Libraries expect this error, which is also CPython's on any thread but the main one.
fn leave_signals_to_host(vm: &VirtualMachine) -> PyResult<()> {
    let module: PyRef<PyModule> = vm.import("_signal", 0)?.try_into_value(vm)?;
    patch::function(vm, &module, "signal", |_, _, vm| {
        Err(vm.new_value_error("signal handlers belong to the program that embeds Python"))
    })
}

fn decode_all(vm: &VirtualMachine, words: impl Iterator<Item = OsString>) -> PyObjectRef {
    vm.ctx.new_list(words.map(|word| vm.fsdecode(word).into()).collect()).into()
}

/// Gives the `ssl` module its ciphers.
fn provide_cryptography() {
    let ciphers = CryptoExt {
        all_cipher_suites: Some(ring::ALL_CIPHER_SUITES),
        default_cipher_suites: Some(ring::DEFAULT_CIPHER_SUITES),
        all_kx_groups: Some(ring::ALL_KX_GROUPS),
        any_supported_key: Some(ring::sign::any_supported_type),
        ticketer: ring::Ticketer::new,
    };
    // The choice is for the whole process, so this fails if an earlier runtime has made it.
    #[allow(deprecated, reason = "ring has no post-quantum ciphers, but needs only a C compiler to build")]
    let _ = CryptoExt::set_provider(ring::default_provider(), ciphers);
}
