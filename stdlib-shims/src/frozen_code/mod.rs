//! Turns a frozen module into code objects, which is the largest part of importing it.
//!
//! Upstream uses its reader of any marshalled data, which copies each name before interning it, and looks every one
//! up in the process's table. This reads only what the freezer writes, in place, and interns a module's names once each.
//! At anything else it gives up.

mod locations;

use std::sync::LazyLock;

use num_complex::Complex64;
use rustc_hash::FxHashMap;
use rustpython_common::wtf8::Wtf8;
use rustpython_compiler_core::{OneIndexed, marshal};
use rustpython_vm::builtins::{PyCode, PyFrozenSet, PySlice, PyStrInterned};
use rustpython_vm::bytecode::{CO_FAST_CELL, CO_FAST_FREE, CO_FAST_LOCAL, CodeFlags, CodeObject};
use rustpython_vm::bytecode::{CodeUnit, CodeUnits, Instruction};
use rustpython_vm::frozen::FrozenModule;
use rustpython_vm::{PyObjectRef, PyPayload, PyRef, VirtualMachine};

type Name = &'static PyStrInterned;

/// The code of `module`, with `file` as its `co_filename` throughout.
pub(crate) fn decode(module: &FrozenModule, file: &str, vm: &VirtualMachine) -> Option<PyRef<PyCode>> {
    let data = lz4_flex::decompress_size_prepended(module.code.bytes).ok()?;
    // The standard library has a new name for about every hundred bytes.
    let names = FxHashMap::with_capacity_and_hasher(data.len() / 100, Default::default());
    Reader { rest: &data, names, file: vm.ctx.intern_str(file), vm }.code()
}

struct Reader<'a> {
    rest: &'a [u8],
    names: FxHashMap<&'a [u8], Name>,
    file: Name,
    vm: &'a VirtualMachine,
}

impl<'a> Reader<'a> {
    fn code(&mut self) -> Option<PyRef<PyCode>> {
        let (arg_count, posonlyarg_count, kwonlyarg_count) = (self.number()?, self.number()?, self.number()?);
        let (max_stackdepth, flags) = (self.number()?, CodeFlags::from_bits_truncate(self.number()?));
        let instructions = instructions(self.bytes()?)?;
        let constants = self.tuple(Self::constant)?;
        let (names, locals, kinds) = (self.tuple(Self::name)?, self.tuple(Self::name)?, self.bytes()?);
        let (_module, obj_name, qualname) = (self.bytes()?, self.name()?, self.name()?);
        let (first_line, linetable, exceptiontable) = (self.number()?, self.bytes()?, self.bytes()?);
        let of_kind = |wanted: u8| {
            let mut found = Vec::with_capacity(kinds.iter().filter(|&kind| kind & wanted != 0).count());
            found.extend(locals.iter().zip(kinds).filter(|&(_, kind)| kind & wanted != 0).map(|(&name, _)| name));
            found.into_boxed_slice()
        };
        let code = CodeObject {
            locations: locations::expand(linetable, first_line, instructions.len())?,
            instructions,
            flags,
            posonlyarg_count,
            arg_count,
            kwonlyarg_count,
            source_path: self.file,
            first_line_number: OneIndexed::new(first_line as usize),
            max_stackdepth,
            obj_name,
            qualname,
            constants: constants.into_iter().map(Into::into).collect(),
            names: names.into(),
            varnames: of_kind(CO_FAST_LOCAL),
            cellvars: of_kind(CO_FAST_CELL),
            freevars: of_kind(CO_FAST_FREE),
            localspluskinds: kinds.into(),
            linetable: linetable.into(),
            exceptiontable: exceptiontable.into(),
        };
        Some(PyCode::new_ref_with_bag(self.vm, code))
    }

    fn constant(&mut self) -> Option<PyObjectRef> {
        let (vm, ctx) = (self.vm, &self.vm.ctx);
        Some(match self.array()? {
            [b'N'] => ctx.none(),
            [b'.'] => ctx.ellipsis.clone().into(),
            [tag @ (b'T' | b'F')] => ctx.new_bool(tag == b'T').into(),
            [b'i'] => ctx.new_int(self.number()?.cast_signed()).into(),
            [b'l'] => ctx.new_int(marshal::read_pylong(&mut self.rest).ok()?).into(),
            [b'g'] => ctx.new_float(self.float()?).into(),
            [b'y'] => ctx.new_complex(Complex64::new(self.float()?, self.float()?)).into(),
            [b's'] => ctx.new_bytes(self.sized()?.to_vec()).into(),
            [b'u'] => self.text()?,
            [b'c'] => self.code()?.into(),
            [b'('] => ctx.new_tuple(self.items(Self::constant)?).into(),
            [b'>'] => PyFrozenSet::from_iter(vm, self.items(Self::constant)?).ok()?.into_pyobject(vm),
            [b':'] => PySlice { start: Some(self.constant()?), stop: self.constant()?, step: Some(self.constant()?) }
                .into_pyobject(vm),
            _ => return None,
        })
    }

    /// As in CPython, a constant that could be a name is interned.
    fn text(&mut self) -> Option<PyObjectRef> {
        let text = self.sized()?;
        if text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Some(self.intern(text)?.to_object());
        }
        let text = str::from_utf8(text).ok().map(Wtf8::new).or_else(|| Wtf8::from_bytes(text))?;
        Some(self.vm.ctx.new_str(text).into())
    }

    fn name(&mut self) -> Option<Name> {
        let text = self.bytes()?;
        self.intern(text)
    }

    fn intern(&mut self, text: &'a [u8]) -> Option<Name> {
        if let Some(&name) = self.names.get(text) {
            return Some(name);
        }
        let name = self.vm.ctx.intern_str(str::from_utf8(text).ok()?);
        self.names.insert(text, name);
        Some(name)
    }

    fn tuple<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (self.array()? == *b"(").then(|| self.items(item))?
    }

    fn items<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = self.number()? as usize;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// The contents of a `bytes` or a `str`.
    fn bytes(&mut self) -> Option<&'a [u8]> {
        match self.array()? {
            [b's' | b'u'] => self.sized(),
            [b'z'] => self.array().and_then(|[length]| self.rest.split_off(..usize::from(length))),
            _ => None,
        }
    }

    fn sized(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.rest.split_off(..length)
    }

    fn float(&mut self) -> Option<f64> {
        self.array().map(f64::from_le_bytes)
    }

    fn number(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.rest.split_off(..N)?.try_into().ok()
    }
}

fn instructions(bytes: &[u8]) -> Option<CodeUnits> {
    static BY_NUMBER: LazyLock<[Option<Instruction>; 256]> =
        LazyLock::new(|| std::array::from_fn(|number| Instruction::try_from(number as u8).ok()));
    let (by_number, pairs) = (&*BY_NUMBER, bytes.as_chunks::<2>().0);
    let mut units = vec![CodeUnit::new(Instruction::Cache, 0.into()); pairs.len()];
    for (unit, &[op, arg]) in units.iter_mut().zip(pairs) {
        *unit = CodeUnit::new(by_number[usize::from(op)]?, arg.into());
    }
    Some(units.into())
}
