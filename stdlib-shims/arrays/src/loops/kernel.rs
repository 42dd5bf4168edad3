//! Turns a recipe of ufuncs and casts into IR for the evaluator, once.

use std::cell::Cell;

use parking_lot::RwLock;
use pyp_analyzer::ir::{Binary, Cursor, Emit, Func, Storage, Unary, Value};
use pyp_backends::evaluate::{Check, Column, Evaluator, Formula, Trigger};
use pyp_ufuncs::{Applied, DType, Element, Fault, Faults, Kind, Scalar, Signature, Ufunc};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// With four faults each, their checks fill the evaluator's word.
pub const MOST_NODES: usize = 16;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// The type of each, and whether it is one element for a whole run.
    pub leaves: SmallVec<[(DType, bool); 8]>,
    /// The last gives the results.
    pub nodes: SmallVec<[Node; 2]>,
    /// What the results are cast to.
    pub outputs: SmallVec<[DType; 2]>,
    /// The leaves end with a mask and the outputs' old values, which stay where it is false.
    pub masked: bool,
}

/// One ufunc. Its operands are cast to its loop's types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    ufunc: Ufunc,
    inputs: [DType; 3],
    outputs: [DType; 2],
    scalar: bool,
    pub operands: [Option<Source>; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Leaf(u8),
    Node(u8),
}

/// The evaluator's columns are the leaves and then the outputs, with two for a complex number.
pub struct Kernel {
    pub evaluator: Evaluator,
    /// The node and the fault that each check stands for.
    checks: Vec<(usize, Fault)>,
    outputs: SmallVec<[DType; 2]>,
}

impl Node {
    #[inline]
    pub fn new(ufunc: Ufunc, signature: &Signature, sources: impl IntoIterator<Item = Source>) -> Self {
        let mut sources = sources.into_iter();
        let padded = |dtypes: &[DType], index: usize| dtypes[index.min(dtypes.len() - 1)];
        let inputs = std::array::from_fn(|index| padded(&signature.inputs, index));
        let outputs = std::array::from_fn(|index| padded(&signature.outputs, index));
        Self { ufunc, inputs, outputs, scalar: signature.scalar, operands: std::array::from_fn(|_| sources.next()) }
    }

    /// Its operands are the first leaves.
    #[inline]
    pub fn on_leaves(ufunc: Ufunc, signature: &Signature) -> Self {
        Self::new(ufunc, signature, (0..signature.inputs.len() as u8).map(Source::Leaf))
    }

    pub fn cast(source: Source, to: DType) -> Self {
        let operands = [Some(source), None, None];
        Self { ufunc: Ufunc::Positive, inputs: [to; 3], outputs: [to; 2], scalar: false, operands }
    }

    fn signature(&self) -> Signature {
        let (inputs, outputs) = (&self.inputs[..self.ufunc.nin()], &self.outputs[..self.ufunc.nout()]);
        Signature { inputs: inputs.into(), outputs: outputs.into(), scalar: self.scalar }
    }

    /// Whether the machine's instructions, or its C library, flag all the faults of this loop.
    fn raises_flags(&self) -> bool {
        use Ufunc::*;
        let has_own_rules = matches!(
            self.ufunc,
            Logaddexp | Logaddexp2 | Nextafter | Spacing | Ldexp | FloorDivide | Remainder | Divmod
        );
        let is_plain =
            matches!(self.ufunc, Divide | Reciprocal) || self.ufunc.faults_only_if_not_finite(&self.signature());
        !has_own_rules && is_native_float(self.outputs[0]) && is_plain
    }
}

impl Kernel {
    pub fn find(recipe: &Recipe) -> &'static Kernel {
        match recipe.nodes[..] {
            [node] if !recipe.masked && node.operands.iter().flatten().count() == recipe.leaves.len() => {
                Kernel::single(node, &recipe.leaves, &recipe.outputs)
            }
            _ => Kernel::of(recipe),
        }
    }

    fn of(recipe: &Recipe) -> &'static Kernel {
        static KERNELS: RwLock<FxHashMap<Recipe, &Kernel>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
        if let Some(kernel) = KERNELS.read().get(recipe) {
            return kernel;
        }
        KERNELS.write().entry(recipe.clone()).or_insert_with(|| Box::leak(Box::new(Kernel::new(recipe))))
    }

    /// The kernel of one node, for [`Kernel::on_scalars`].
    #[inline]
    pub fn for_scalars(node: Node, inputs: impl ExactSizeIterator<Item = DType>) -> &'static Kernel {
        let (mut leaves, count) = ([(DType::Bool, false); 3], inputs.len());
        leaves.iter_mut().zip(inputs).for_each(|(leaf, dtype)| leaf.0 = dtype);
        Kernel::single(node, &leaves[..count], &node.outputs[..node.ufunc.nout()])
    }

    /// The kernel of one node on the first leaves. Such a recipe fits in a word, so recent ones are found quickly.
    #[inline]
    pub fn single(node: Node, leaves: &[(DType, bool)], outputs: &[DType]) -> &'static Kernel {
        const SLOTS: usize = 256;
        thread_local! {
            static RECENT: [Cell<Option<(u64, &'static Kernel)>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
        }
        let mut key = (node.ufunc as u64) << 1 | u64::from(node.scalar);
        node.inputs.iter().for_each(|&dtype| key = key << 4 | dtype as u64);
        node.outputs.iter().for_each(|&dtype| key = key << 4 | dtype as u64);
        leaves.iter().for_each(|&(dtype, uniform)| key = key << 5 | (dtype as u64) << 1 | u64::from(uniform));
        outputs.iter().for_each(|&dtype| key = key << 4 | dtype as u64);
        key = key << 4 | (leaves.len() << 2 | outputs.len()) as u64;
        let slot = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize % SLOTS;
        RECENT.with(|recent| match recent[slot].get() {
            Some((known, kernel)) if known == key => kernel,
            _ => {
                let (leaves, nodes, outputs) = (leaves.into(), [node][..].into(), outputs.into());
                let kernel = Kernel::of(&Recipe { leaves, nodes, outputs, masked: false });
                recent[slot].set(Some((key, kernel)));
                kernel
            }
        })
    }

    /// The inputs must be of the leaves' types. A ufunc with one result gives it twice.
    #[inline]
    pub fn on_scalars(&self, inputs: &[Scalar]) -> ([Scalar; 2], Faults) {
        let mut cells = [[0u64; 2]; 5];
        let (cells, outputs) = (cells.as_mut_ptr(), &self.outputs[..]);
        let cell = |index: usize| cells.wrapping_add(index).cast::<u8>();
        let (mut columns, mut count, mut held) = ([0; 10], 0, 0);
        for (index, dtype) in inputs.iter().map(|input| input.dtype).chain(outputs.iter().copied()).enumerate() {
            columns[count..count + 2].copy_from_slice(&[cell(index) as usize, cell(index) as usize + dtype.size() / 2]);
            count += parts(dtype).len();
        }
        // SAFETY: each operand has a cell of its own, which holds any element.
        unsafe {
            inputs.iter().enumerate().for_each(|(index, input)| input.write(cell(index)));
            self.evaluator.run(1, &columns[..count], &mut held);
            let first = Scalar::read(outputs[0], cell(inputs.len()));
            let second = outputs.get(1).map_or(first, |&dtype| Scalar::read(dtype, cell(inputs.len() + 1)));
            ([first, second], self.faults(held, 0))
        }
    }

    /// What the checks that held say about one node.
    #[inline]
    pub fn faults(&self, held: u64, node: usize) -> Faults {
        let mut faults = Faults::NONE;
        if held != 0 {
            let found = self.checks.iter().enumerate().filter(|(bit, check)| held >> bit & 1 == 1 && check.0 == node);
            found.for_each(|(_, check)| faults |= check.1.into());
        }
        faults
    }

    fn new(recipe: &Recipe) -> Kernel {
        let mut func = Func::new();
        let at = Cursor::new(&mut func, Func::ENTRY);
        let mut builder = Builder { at, inputs: Vec::new(), checks: Vec::new(), node: 0 };
        let leaves: Vec<_> =
            recipe.leaves.iter().map(|&(dtype, uniform)| (dtype, builder.load(dtype, uniform))).collect();
        let mut nodes: Vec<SmallVec<[(DType, Element); 2]>> = Vec::new();
        for (index, node) in recipe.nodes.iter().enumerate() {
            let operands = node.operands.iter().flatten().map(|&source| match source {
                Source::Leaf(leaf) => leaves[usize::from(leaf)],
                Source::Node(node) => nodes[usize::from(node)][0],
            });
            builder.node = index;
            let inputs: Vec<_> = operands.zip(node.inputs).map(|(operand, to)| builder.cast(operand, to)).collect();
            let applied = pyp_ufuncs::apply(&mut builder.at, node.ufunc, &node.signature(), &inputs);
            nodes.push(node.outputs.into_iter().zip(builder.note(applied, node.raises_flags())).collect());
        }

        let kept = recipe.masked.then(|| &leaves[leaves.len() - recipe.outputs.len() - 1..]);
        let mut outputs = Vec::new();
        for (index, (&result, &dtype)) in nodes[builder.node].iter().zip(&recipe.outputs).enumerate() {
            for (part, mut value) in values(builder.cast(result, dtype)).into_iter().enumerate() {
                if let Some(kept) = kept {
                    value = builder.at.select(kept[0].1.real(), value, values(kept[1 + index].1)[part]);
                }
                let value = if dtype == DType::Float16 { encode_half(&mut builder.at, value) } else { value };
                outputs.push((value, storage(dtype)));
            }
        }
        let Builder { mut at, inputs, mut checks, .. } = builder;
        for (_, check) in &mut checks {
            check.condition = kept.map_or(check.condition, |kept| at.and(check.condition, kept[0].1.real()));
        }
        let (meanings, checks) = checks.into_iter().unzip();
        let evaluator = Evaluator::new(Formula { func, inputs, outputs, checks });
        Kernel { evaluator, checks: meanings, outputs: recipe.outputs.clone() }
    }
}

/// Where the real part is, and the imaginary part if there is one.
#[inline]
pub fn parts(dtype: DType) -> impl ExactSizeIterator<Item = usize> {
    (0..1 + usize::from(dtype.kind() == Kind::Complex)).map(move |part| part * dtype.size() / 2)
}

struct Builder<'a> {
    at: Cursor<'a>,
    inputs: Vec<Column>,
    checks: Vec<((usize, Fault), Check)>,
    /// The node that faults are put down to.
    node: usize,
}

impl Builder<'_> {
    fn load(&mut self, dtype: DType, uniform: bool) -> Element {
        let mut part = || {
            let storage = storage(dtype);
            self.inputs.push(Column { storage, uniform });
            let value = self.at.input(self.inputs.len() as u32 - 1, storage.ty());
            if dtype == DType::Float16 { decode_half(&mut self.at, value) } else { value }
        };
        if dtype.kind() == Kind::Complex { Element::Complex(part(), part()) } else { Element::Real(part()) }
    }

    fn cast(&mut self, (from, element): (DType, Element), to: DType) -> Element {
        let applied = pyp_ufuncs::cast(&mut self.at, from, to, element);
        self.note(applied, is_native_float(to))[0]
    }

    fn note(&mut self, applied: Applied, raises_flags: bool) -> SmallVec<[Element; 2]> {
        for (fault, condition) in applied.faults {
            let trigger = match fault {
                _ if !raises_flags => Trigger::None,
                Fault::Underflow => Trigger::Underflow,
                _ => Trigger::Error,
            };
            match self.checks.iter_mut().find(|(meaning, _)| *meaning == (self.node, fault)) {
                Some((_, check)) => {
                    check.condition = self.at.or(check.condition, condition);
                    check.trigger = if check.trigger == trigger { trigger } else { Trigger::None };
                }
                None => self.checks.push(((self.node, fault), Check { condition, trigger })),
            }
        }
        applied.results
    }
}

fn values(element: Element) -> SmallVec<[Value; 2]> {
    match element {
        Element::Real(value) => [value][..].into(),
        Element::Complex(real, imaginary) => [real, imaginary].into(),
    }
}

fn is_native_float(dtype: DType) -> bool {
    matches!(dtype.part(), DType::Float32 | DType::Float64)
}

fn storage(dtype: DType) -> Storage {
    match dtype.part() {
        DType::Bool => Storage::Bool,
        DType::Int8 => Storage::I8,
        DType::UInt8 => Storage::U8,
        DType::Int16 => Storage::I16,
        DType::UInt16 | DType::Float16 => Storage::U16,
        DType::Int32 => Storage::I32,
        DType::UInt32 => Storage::U32,
        DType::Int64 | DType::UInt64 => Storage::I64,
        DType::Float32 => Storage::F32,
        _ => Storage::F64,
    }
}

/// With its fields at the same places as an `f64`'s, a `float16` is too small by the difference of the biases.
const HALF_SCALE: f64 = f64::from_bits((1023 + 1008) << 52);

fn decode_half(at: &mut Cursor<'_>, bits: Value) -> Value {
    let size = at.with_int(Binary::And, bits, 0x7fff);
    let (fields, is_finite) = (at.with_int(Binary::Shl, size, 42), at.with_int(Binary::Lt, size, 0x7c00));
    let special = at.with_int(Binary::Or, fields, 0x7ff << 52);
    let sign = at.with_int(Binary::Shl, bits, 48);
    let [small, special, sign] = [fields, special, sign].map(|bits| at.unary(Unary::FromBits, bits));
    let ordinary = at.with_float(Binary::FMul, small, HALF_SCALE);
    let size = at.select(is_finite, ordinary, special);
    at.binary(Binary::CopySign, size, sign)
}

/// The value must be one that a `float16` holds.
fn encode_half(at: &mut Cursor<'_>, value: Value) -> Value {
    let small = at.with_float(Binary::FMul, value, HALF_SCALE.recip());
    let bits = at.unary(Unary::Bits, small);
    let (fields, sign) = (at.with_int(Binary::UShr, bits, 42), at.with_int(Binary::UShr, bits, 48));
    let (fields, sign) = (at.with_int(Binary::And, fields, 0x7fff), at.with_int(Binary::And, sign, 0x8000));
    at.or(fields, sign)
}
