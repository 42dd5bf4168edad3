//! The system's Expat, and the functions of `expat.h` that are used.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::sync::LazyLock;

use libloading::Library;

pub type Handle = *mut c_void;

// SAFETY: Expat runs no code when it is loaded.
pub static EXPAT: LazyLock<Result<Library, libloading::Error>> =
    LazyLock::new(|| unsafe { Library::new("libexpat.so.1") });

/// Text in UTF-8 that ends with a zero, or a null pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

/// A node of a content model.
#[repr(C)]
pub struct Content {
    pub kind: c_int,
    pub quantifier: c_int,
    pub name: Text,
    pub count: c_uint,
    pub children: *const Content,
}

/// The first field of `XML_Encoding`: the character for each byte, or -1.
pub type Encoding = [c_int; 256];

#[repr(C)]
pub struct Version(pub [c_int; 3]);

#[repr(C)]
pub struct Feature {
    pub number: c_int,
    pub name: Text,
    pub value: c_long,
}

impl Text {
    pub fn of(text: Option<&CStr>) -> Self {
        Self(text.map_or(std::ptr::null(), CStr::as_ptr))
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// Expat must not have freed it.
    pub unsafe fn read(self) -> Option<String> {
        // SAFETY: the caller's promise.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned())
    }
}

/// # Safety
/// `T` must be the type of a pointer to that function.
pub unsafe fn find<T: Copy>(name: &str) -> Option<T> {
    // SAFETY: the caller's promise. The library is never unloaded.
    unsafe { EXPAT.as_ref().ok()?.get::<T>(name).ok().map(|symbol| *symbol) }
}

macro_rules! functions {
    ($(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        /// # Safety
        /// As `expat.h` says.
        pub unsafe fn $name($($arg: $ty),*) $(-> $result)? {
            type Function = unsafe extern "C" fn($($ty),*) $(-> $result)?;
            // SAFETY: this is its signature in the header.
            static FOUND: LazyLock<Function> =
                LazyLock::new(|| unsafe { find(stringify!($name)) }.expect("every Expat 2 has it"));
            // SAFETY: the caller's promise.
            unsafe { FOUND($($arg),*) }
        }
    )*};
}

functions! {
    fn XML_ParserCreate_MM(encoding: Text, allocator: *const c_void, separator: Text) -> Handle;
    fn XML_ExternalEntityParserCreate(parser: Handle, context: Text, encoding: Text) -> Handle;
    fn XML_ParserFree(parser: Handle);
    fn XML_Parse(parser: Handle, bytes: *const u8, length: c_int, is_final: c_int) -> c_int;
    fn XML_StopParser(parser: Handle, is_resumable: bool) -> c_int;
    fn XML_SetUserData(parser: Handle, data: *const c_void);
    fn XML_SetExternalEntityRefHandlerArg(parser: Handle, data: *const c_void);
    fn XML_SetUnknownEncodingHandler(parser: Handle, handler: *const c_void, data: *const c_void);
    fn XML_SetReturnNSTriplet(parser: Handle, is_on: c_int);
    fn XML_SetParamEntityParsing(parser: Handle, mode: c_int) -> c_int;
    fn XML_UseForeignDTD(parser: Handle, is_on: bool) -> c_int;
    fn XML_SetEncoding(parser: Handle, encoding: Text) -> c_int;
    fn XML_SetBase(parser: Handle, base: Text) -> c_int;
    fn XML_GetBase(parser: Handle) -> Text;
    fn XML_GetErrorCode(parser: Handle) -> c_int;
    fn XML_GetCurrentLineNumber(parser: Handle) -> c_ulong;
    fn XML_GetCurrentColumnNumber(parser: Handle) -> c_ulong;
    fn XML_GetCurrentByteIndex(parser: Handle) -> c_long;
    fn XML_GetSpecifiedAttributeCount(parser: Handle) -> c_int;
    fn XML_GetInputContext(parser: Handle, offset: &mut c_int, size: &mut c_int) -> *const u8;
    fn XML_FreeContentModel(parser: Handle, model: *const Content);
    fn XML_ErrorString(code: c_int) -> Text;
    fn XML_ExpatVersion() -> Text;
    fn XML_ExpatVersionInfo() -> Version;
    fn XML_GetFeatureList() -> *const Feature;
}
