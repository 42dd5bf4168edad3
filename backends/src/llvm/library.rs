//! Finds libLLVM, and drives the few functions of its C API that turn text into code.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::Arc;

use libloading::Library;
use rustc_hash::FxHashMap;

type Ref = *mut c_void;

/// Opaque pointers, which the text uses, came with version 15.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=30;
const TARGET: &str = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };

macro_rules! api {
    ($($field:ident = $name:literal($($arg:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($field: unsafe extern "C" fn($($arg),*) $(-> $result)?,)*
        }

        impl Api {
            fn load(library: &Library) -> Option<Api> {
                // SAFETY: these are the signatures in LLVM's C headers.
                unsafe { Some(Api { $($field: *library.get($name).ok()?,)* }) }
            }
        }
    };
}

api! {
    triple = "LLVMGetDefaultTargetTriple"() -> *mut c_char;
    cpu = "LLVMGetHostCPUName"() -> *mut c_char;
    features = "LLVMGetHostCPUFeatures"() -> *mut c_char;
    target = "LLVMGetTargetFromTriple"(*const c_char, *mut Ref, *mut *mut c_char) -> c_int;
    new_machine = "LLVMCreateTargetMachine"(Ref, *const c_char, *const c_char, *const c_char, c_int, c_int, c_int) -> Ref;
    data_layout = "LLVMCreateTargetDataLayout"(Ref) -> Ref;
    set_data_layout = "LLVMSetModuleDataLayout"(Ref, Ref);
    set_triple = "LLVMSetTarget"(Ref, *const c_char);
    new_context = "LLVMContextCreate"() -> Ref;
    drop_context = "LLVMContextDispose"(Ref);
    new_buffer = "LLVMCreateMemoryBufferWithMemoryRangeCopy"(*const u8, usize, *const c_char) -> Ref;
    parse = "LLVMParseIRInContext"(Ref, Ref, *mut Ref, *mut *mut c_char) -> c_int;
    verify = "LLVMVerifyModule"(Ref, c_int, *mut *mut c_char) -> c_int;
    new_options = "LLVMCreatePassBuilderOptions"() -> Ref;
    set_unrolling = "LLVMPassBuilderOptionsSetLoopUnrolling"(Ref, c_int);
    run_passes = "LLVMRunPasses"(Ref, *const c_char, Ref, Ref) -> Ref;
    emit = "LLVMTargetMachineEmitToMemoryBuffer"(Ref, Ref, c_int, *mut *mut c_char, *mut Ref) -> c_int;
    new_jit = "LLVMOrcCreateLLJIT"(*mut Ref, Ref) -> Ref;
    main_library = "LLVMOrcLLJITGetMainJITDylib"(Ref) -> Ref;
    new_tracker = "LLVMOrcJITDylibCreateResourceTracker"(Ref) -> Ref;
    remove_tracked = "LLVMOrcResourceTrackerRemove"(Ref) -> Ref;
    drop_tracker = "LLVMOrcReleaseResourceTracker"(Ref);
    add_object = "LLVMOrcLLJITAddObjectFileWithRT"(Ref, Ref, Ref) -> Ref;
    look_up = "LLVMOrcLLJITLookup"(Ref, *mut u64, *const c_char) -> Ref;
    error_message = "LLVMGetErrorMessage"(Ref) -> *mut c_char;
}

pub struct Llvm {
    api: Api,
    triple: *const c_char,
    machine: Ref,
    data_layout: Ref,
    options: Ref,
    jit: Ref,
    /// By their text. A loop is often compiled again from another entry, and its kernel then comes out the same.
    /// Each has its address, which those who use it share, and what tracks its memory.
    compiled: FxHashMap<String, (Arc<usize>, Ref)>,
    names: usize,
    _library: Library,
}

// SAFETY: LLVM's objects may be used from any thread, one at a time, which `&mut self` ensures.
unsafe impl Send for Llvm {}

impl Llvm {
    /// Takes the library that `PYP_LLVM` names. Without that, looks beside the executable, in the toolchain that
    /// built pyp, and then asks the system's loader. Never looks in the working directory.
    pub fn find() -> Option<Llvm> {
        if let Some(path) = std::env::var_os("PYP_LLVM") {
            return Llvm::open(path.as_ref());
        }
        let beside = std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned()));
        let folders = beside.into_iter().chain([Path::new(env!("PYP_TOOLCHAIN")).join("lib")]);
        let files = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let nearby =
            files.filter(|file| file.file_name().to_string_lossy().starts_with("libLLVM")).map(|file| file.path());
        let installed = VERSIONS
            .rev()
            .flat_map(|it| [format!("libLLVM-{it}.so.1"), format!("libLLVM.so.{it}.1"), format!("libLLVM-{it}.so")]);
        nearby.chain(installed.map(PathBuf::from)).find_map(|path| Llvm::open(&path))
    }

    fn open(path: &Path) -> Option<Llvm> {
        const OPTIMISED: c_int = 2;
        const POSITION_INDEPENDENT: c_int = 2;
        const SMALL_MODEL: c_int = 3;
        // SAFETY: the library is LLVM, used as its headers describe. Its symbols stay local to it.
        unsafe {
            let library = Library::new(path).ok()?;
            let api = Api::load(&library)?;
            for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
                library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{TARGET}{part}").as_str()).ok()?();
            }
            let (triple, mut target, mut jit) = ((api.triple)(), null_mut(), null_mut());
            if (api.target)(triple, &mut target, &mut null_mut()) != 0 || !(api.new_jit)(&mut jit, null_mut()).is_null()
            {
                return None;
            }
            // An LLVM older than the CPU calls it "generic", so the features are passed too.
            let machine = (api.new_machine)(
                target,
                triple,
                (api.cpu)(),
                (api.features)(),
                OPTIMISED,
                POSITION_INDEPENDENT,
                SMALL_MODEL,
            );
            let (data_layout, options) = ((api.data_layout)(machine), (api.new_options)());
            (api.set_unrolling)(options, 0);
            Some(Llvm {
                api,
                triple,
                machine,
                data_layout,
                options,
                jit,
                compiled: FxHashMap::default(),
                names: 0,
                _library: library,
            })
        }
    }

    /// Compiles the module that `text` writes for a function's name, and gives that function's address.
    /// The code lasts at least as long as the result.
    pub fn compile(&mut self, passes: &CStr, text: impl Fn(&str) -> String) -> Result<Arc<usize>, String> {
        let key = text("");
        if let Some((address, _)) = self.compiled.get(&key) {
            return Ok(Arc::clone(address));
        }
        self.names += 1;
        let name = format!("kernel{}", self.names);
        let (text, name, api) = (text(&name), CString::new(name).expect("no NUL"), &self.api);
        // SAFETY: as in `open`. Disposing of the context frees the module, and the JIT takes the object.
        unsafe {
            let context = (api.new_context)();
            let object = self.object(context, passes, &text);
            (api.drop_context)(context);
            let (object, tracker) = (object?, (api.new_tracker)((api.main_library)(self.jit)));
            self.check((api.add_object)(self.jit, tracker, object))?;
            let mut address = 0;
            self.check((api.look_up)(self.jit, &mut address, name.as_ptr()))?;
            let address = Arc::new(address as usize);
            self.compiled.insert(key, (Arc::clone(&address), tracker));
            Ok(address)
        }
    }

    pub fn free_unused(&mut self) {
        let unused: Vec<_> = self.compiled.extract_if(|_, (address, _)| Arc::get_mut(address).is_some()).collect();
        for (_, (_, tracker)) in unused {
            // SAFETY: as in `open`. Nothing else has the code's address.
            unsafe {
                let _ = self.check((self.api.remove_tracked)(tracker));
                (self.api.drop_tracker)(tracker);
            }
        }
    }

    unsafe fn object(&self, context: Ref, passes: &CStr, text: &str) -> Result<Ref, String> {
        const RETURN_STATUS: c_int = 2;
        const OBJECT_FILE: c_int = 1;
        let (api, mut module, mut object, mut message) = (&self.api, null_mut(), null_mut(), null_mut());
        // SAFETY: as in `open`. Parsing takes the buffer. A call that fails leaves a message.
        unsafe {
            let buffer = (api.new_buffer)(text.as_ptr(), text.len(), c"kernel".as_ptr());
            if (api.parse)(context, buffer, &mut module, &mut message) != 0
                || (api.verify)(module, RETURN_STATUS, &mut message) != 0
            {
                return Err(CStr::from_ptr(message).to_string_lossy().into_owned());
            }
            (api.set_triple)(module, self.triple);
            (api.set_data_layout)(module, self.data_layout);
            self.check((api.run_passes)(module, passes.as_ptr(), self.machine, self.options))?;
            match (api.emit)(self.machine, module, OBJECT_FILE, &mut message, &mut object) {
                0 => Ok(object),
                _ => Err(CStr::from_ptr(message).to_string_lossy().into_owned()),
            }
        }
    }

    unsafe fn check(&self, error: Ref) -> Result<(), String> {
        if error.is_null() {
            return Ok(());
        }
        // SAFETY: the caller passes an error that LLVM returned.
        Err(unsafe { CStr::from_ptr((self.api.error_message)(error)) }.to_string_lossy().into_owned())
    }
}
