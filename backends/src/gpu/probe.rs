//! Tests an adapter's arithmetic on awkward numbers, through the same generator as any kernel.
//!
//! Vulkan promises less than pyp needs, so exactness is only something that drivers are seen to have. Passing is
//! evidence and no proof. Failing keeps each kernel that needs that arithmetic off the adapter.

use std::sync::Arc;

use parking_lot::Mutex;
use pyp_analyzer::ir::{Binary, Cursor, Emit, End, Func, Math, Op, Storage, Ty, Unary, Value};
use pyp_analyzer::kernel::{Kernel, Step, Variable};
use pyp_analyzer::passes::fold;

use super::barriers::Needs;
use super::fault::Fault;
use super::operands;
use super::placement::{Placement, Uses};
use super::session::{self, Account, Job, Session};
use super::shader::{Abilities, Program};
use crate::parallel::Live;
use crate::seq::{Layout, Seq};

/// Arithmetic that an adapter may get wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    Integers,
    Floats,
    Division,
    Roots,
    Singles,
    /// Shaders do without it.
    Fusing,
}

/// An expression in postfix order.
#[derive(Clone, Copy)]
enum Token {
    A,
    B,
    C,
    Word(u64),
    Float(f64),
    One(Unary),
    Two(Binary),
    Fma,
    /// A condition, the value if it holds, and the value if not.
    Pick,
}

use Binary::*;
use Token::*;
use Unary::*;

/// Neither 0 nor -1.
macro_rules! divided {
    ($op:ident) => {
        &[A, B, Word(2), Two(Or), Word(!1), Two(And), Two($op)]
    };
}

const INTEGERS: &[(Flaw, &[Token])] = &[
    (Flaw::Integers, &[A, B, Two(Mul), C, Two(Add)]),
    (Flaw::Integers, divided!(FloorDiv)),
    (Flaw::Integers, divided!(URem)),
    (Flaw::Integers, &[A, B, Word(63), Two(And), Two(Shr)]),
    (Flaw::Integers, &[A, B, Two(AddOverflows), One(FromBool)]),
    (Flaw::Integers, &[A, B, Two(MulOverflows), One(FromBool)]),
];

const FLOATS: &[(Flaw, &[Token])] = &[
    (Flaw::Floats, &[A, B, Two(FMul), C, Two(FAdd)]),
    (Flaw::Floats, &[A, B, Two(FAdd), A, Two(FSub)]),
    (Flaw::Floats, &[A, Float(0.1), Two(FAdd), Float(0.2), Two(FAdd)]),
    (Flaw::Floats, &[A, C, Two(FMul), B, C, Two(FMul), Two(FAdd)]),
    (Flaw::Floats, &[A, Float(0.0), Two(FAdd)]),
    (Flaw::Floats, &[A, Float(0.0), Two(FMul), One(FNeg)]),
    (Flaw::Floats, &[A, One(Floor), B, One(Nearest), Two(FSub)]),
    (Flaw::Floats, &[A, One(Ceil), B, One(Trunc), Two(FSub)]),
    // Python's `min`, which differs from a GPU's for NaNs and zeros.
    (Flaw::Floats, &[B, A, Two(FLt), B, A, Pick]),
    (Flaw::Floats, &[A, A, Two(FEq), One(FromBool), One(ToFloat)]),
    (Flaw::Floats, &[A, B, Two(FNe), One(FromBool), One(ToFloat)]),
    (Flaw::Floats, &[A, B, Two(FLt), One(FromBool), One(ToFloat)]),
    (Flaw::Floats, &[A, One(Bits), Word(u64::MAX >> 2), Two(And), One(ToFloat)]),
    (Flaw::Division, &[A, B, Two(FDiv)]),
    (Flaw::Division, &[A, Float(3.0), Two(FDiv)]),
    (Flaw::Roots, &[A, One(Sqrt)]),
    (Flaw::Singles, &[A, One(Single)]),
    (Flaw::Singles, &[A, One(Single), B, One(Single), Two(FMul), One(Single), C, One(Single), Two(FAdd), One(Single)]),
    (Flaw::Singles, &[A, One(Single), B, One(Single), Two(FDiv), One(Single)]),
    (Flaw::Singles, &[A, One(Single), One(Sqrt), One(Single)]),
    (Flaw::Fusing, &[A, B, C, Fma]),
];

/// `spoils` makes divisions seem wrong.
pub fn run(session: &mut Session, spoils: bool) -> Result<(Abilities, Vec<Flaw>), Fault> {
    let abilities = session.queue.device.abilities();
    if !test(session, abilities, Storage::I64, INTEGERS, &operands::integers(), false)?.is_empty() {
        return Err(Fault::Inexact(Flaw::Integers.name()));
    }
    let flaws = match session.queue.device.inner.features().contains(wgpu::Features::SHADER_F64) {
        true => test(session, abilities, Storage::F64, FLOATS, &operands::floats(), spoils)?,
        false => vec![Flaw::Floats],
    };
    Ok((Abilities { fuses: !flaws.contains(&Flaw::Fusing), ..abilities }, flaws))
}

impl Flaw {
    pub fn spoils(self, kernel: &Kernel) -> bool {
        let body = &kernel.body;
        let mut insts = body.blocks.values().flat_map(|block| &block.insts).map(|&value| &body[value]);
        // A routine may be written with any of them.
        let is_routine =
            |op| matches!(op, Op::Math(it) | Op::Patch(it) if it != Math::Identify && it.signature().1 == Ty::Float);
        insts.any(|inst| match (self, inst.op) {
            (Flaw::Integers, _) => true,
            (Flaw::Floats, _) => inst.ty == Ty::Float || inst.args.iter().any(|&arg| body[arg].ty == Ty::Float),
            (Flaw::Division, op) => op == Op::Binary(FDiv) || is_routine(op),
            (Flaw::Roots, op) => op == Op::Unary(Sqrt) || is_routine(op),
            (Flaw::Singles, Op::Load(class, column) | Op::Store(class, column)) => {
                body.classes[class][usize::from(column)] == Storage::F32
            }
            (Flaw::Singles, op) => op == Op::Unary(Single),
            (Flaw::Fusing, _) => false,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Flaw::Integers => "64-bit integers",
            Flaw::Floats | Flaw::Fusing => "64-bit floats",
            Flaw::Division => "division",
            Flaw::Roots => "square roots",
            Flaw::Singles => "32-bit floats",
        }
    }
}

/// Computes each expression for each case.
fn test(
    session: &mut Session,
    abilities: Abilities,
    storage: Storage,
    expressions: &[(Flaw, &[Token])],
    cases: &[[u64; 3]],
    spoils: bool,
) -> Result<Vec<Flaw>, Fault> {
    let [mut operands, mut results] = [(); 2].map(|()| Seq::new(Layout::of(&[storage])));
    cases.as_flattened().iter().for_each(|&word| operands.push(&[word]));
    results.become_zeros(cases.len() * expressions.len());
    let (kernel, trips) = (kernel(storage, expressions), cases.len() as u64);
    let args = [trips, 0, operands.word(), results.word()];
    // SAFETY: the only references are to those two.
    let live = unsafe { Live::new() };

    let mut program = Program::new(&kernel, abilities).map_err(Fault::Refused)?;
    let placement =
        Placement::new((&kernel, &Uses::of(&kernel), &program), &args, trips, session.queue.device.limits(), &live)?;
    let launch = program.launch(&args, trips, &live, &placement).map_err(Fault::Failed)?;
    let pipeline = Arc::new(session.queue.device.pipeline(&launch.shader.wgsl, &session::storage(&program))?);
    let account = Arc::new(Mutex::new(Account::default()));
    let job = Job { account: &account, program: &program, pipeline: &pipeline, placement: &placement, launch: &launch };
    // SAFETY: the sequences outlive the batch, which is the only one.
    let outcome = unsafe { session.launch(&job) }.and_then(|_| session.provide(Needs::ALL));
    outcome.map_err(|_| account.lock().fault.take().expect("the only kernel is blamed"))?;

    let is_nan = |word: u64| storage == Storage::F64 && f64::from_bits(word).is_nan();
    let is_flawed = |&(index, &(flaw, tokens)): &(usize, &(Flaw, &[Token]))| {
        cases.iter().zip(results.words().chunks(expressions.len())).any(|(&case, found)| {
            let (expected, found) =
                (evaluate(tokens, case), found[index] ^ u64::from(spoils && flaw == Flaw::Division));
            expected != found && !(is_nan(expected) && is_nan(found))
        })
    };
    Ok(expressions.iter().enumerate().filter(is_flawed).map(|(_, &(flaw, _))| flaw).collect())
}

fn evaluate(tokens: &[Token], operands: [u64; 3]) -> u64 {
    postfix(tokens, operands, |token, args| match token {
        One(op) => fold::evaluate_unary(op, args[0]),
        Two(op) => fold::evaluate(op, args[0], args[1]).expect("no divisor is 0"),
        Word(word) => word,
        Float(value) => value.to_bits(),
        Pick => args[if args[0] == 0 { 2 } else { 1 }],
        _ => f64::from_bits(args[0]).mul_add(f64::from_bits(args[1]), f64::from_bits(args[2])).to_bits(),
    })
}

/// `apply` gets each token that is not an operand.
fn postfix<T: Copy>(tokens: &[Token], [a, b, c]: [T; 3], mut apply: impl FnMut(Token, &[T]) -> T) -> T {
    let mut stack = Vec::new();
    for &token in tokens {
        let rest = stack.len()
            - match token {
                One(_) => 1,
                Two(_) => 2,
                Fma | Pick => 3,
                _ => 0,
            };
        let value = match token {
            A => a,
            B => b,
            C => c,
            _ => apply(token, &stack[rest..]),
        };
        stack.splice(rest.., [value]);
    }
    stack[0]
}

/// Iteration `i` takes three operands from its first sequence, and leaves each expression's value in its second.
fn kernel(storage: Storage, expressions: &[(Flaw, &[Token])]) -> Kernel {
    let mut body = Func::new();
    // This only lets it store NaNs, whatever their bits.
    body.fast_math = true;
    let classes = [(); 2].map(|()| body.classes.push(vec![storage]));
    let header = body.new_block();
    let [i, iteration] = [(); 2].map(|()| body.new_param(header, Ty::Int, false));
    let mut at = Cursor::new(&mut body, Func::ENTRY);
    let [from, to] = [0, 1].map(|index| {
        let seq = at.input(2 + index as u32, Ty::Ref);
        at.emit(Op::Column(classes[index], 0), &[seq], Ty::Int)
    });
    let (trips, first, zero) = (at.input(0, Ty::Int), at.input(1, Ty::Int), at.int(0));
    at.end(End::Jump(header, vec![first, zero]));
    at.block = header;
    let more = at.lt(iteration, trips);
    let (work, done) = at.branch(more);
    at.func.blocks[done].end = End::Return(vec![i]);

    at.block = work;
    let place = |at: &mut Cursor<'_>, width: usize, offset: usize| {
        let start = at.with_int(Mul, i, width as i64);
        at.with_int(Add, start, offset as i64)
    };
    let operands = [0, 1, 2].map(|offset| {
        let index = place(&mut at, 3, offset);
        at.emit(Op::Load(classes[0], 0), &[from, index], storage.ty())
    });
    for (offset, (_, tokens)) in expressions.iter().enumerate() {
        let value = postfix(tokens, operands, |token, args: &[Value]| match token {
            One(op) => at.unary(op, args[0]),
            Two(op) => at.binary(op, args[0], args[1]),
            Word(word) => at.int(word.cast_signed()),
            Float(value) => at.float(value),
            Pick => at.select(args[0], args[1], args[2]),
            _ => at.emit(Op::Fma, args, Ty::Float),
        });
        let index = place(&mut at, expressions.len(), offset);
        at.emit(Op::Store(classes[1], 0), &[to, index, value], Ty::Unit);
    }
    let next = [i, iteration].map(|counter| at.with_int(Add, counter, 1));
    at.end(End::Jump(header, next.into()));
    Kernel {
        supplies: None,
        body,
        variables: vec![Variable::Counter(Step::Constant(1))],
        arguments: 4,
        logs: Vec::new(),
        accesses: Vec::new(),
        speculative: false,
        split: false,
        source: 0,
        parent: None,
        private: None,
        origins: Default::default(),
    }
}
