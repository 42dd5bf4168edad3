//! `random()` and `getrandbits`, with the Mersenne Twister's exact stream.
//!
//! The host computes the generator's words ahead, into a ring. Compiled code keeps two variables, how many it has drawn
//! and how many there are, so a draw has no side effect. A loop that draws a fixed number an iteration only counts.

use pyp_analyzer::ir::{Binary, Emit, End, Ty, Unary, Value};

use crate::lifter::{Flow, Lifter, unsupported};
use crate::live::{Path, Step};
use crate::region::HostOp;
use crate::types::{SeqKind, Type};
use crate::value::Val;

/// The words in a ring, which should fit in a core's cache.
pub const RING: usize = 1 << 18;

impl Lifter<'_> {
    /// A float, or with `bits` an int of 1 to 32 of them.
    pub(crate) fn draw(&mut self, generator: &Val, bits: Option<Value>) -> Flow<Val> {
        let generator = match (generator, bits) {
            (&Val::Entry(path), _) if !self.is_in_helper() && !self.is_restartable() => self.canonical(path),
            (_, Some(bits)) => return self.host_effect(HostOp::Draw, &[generator.clone(), Val::Int(bits)], Type::Int),
            (_, None) => return self.host_effect(HostOp::Draw, std::slice::from_ref(generator), Type::Float),
        };
        if let Some(bits) = bits {
            let ([word], all) = (self.next_words(generator)?, self.int(32));
            let (unwanted, most) = (self.sub(all, bits), self.int(u32::MAX.into()));
            let drawn = self.binary(Binary::UShr, word, unwanted);
            return Ok(Val::Int(self.and(drawn, most)));
        }
        let [first, second] = self.next_words(generator)?;
        let (high, low) = (self.with_int(Binary::UShr, first, 5), self.with_int(Binary::UShr, second, 6));
        let high = self.with_int(Binary::Shl, high, 26);
        let whole = self.or(high, low);
        let whole = self.unary(Unary::ToFloat, whole);
        Ok(Val::Float(self.with_float(Binary::FMul, whole, 0.5f64.powi(53))))
    }

    fn next_words<const N: usize>(&mut self, generator: Path) -> Flow<[Value; N]> {
        let [drawn, supplied] = [Step::Drawn(generator), Step::Supplied(generator)].map(|step| self.path(step));
        let counts = [drawn, supplied].map(|place| {
            let count = self.read_place(place);
            self.resolve(&count)
        });
        let [Val::Int(first), Val::Int(limit)] = counts else { return unsupported("a generator that is not seeded") };
        let end = self.with_int(Binary::Add, first, N as i64);
        let is_enough = self.le(end, limit);
        let (enough, short) = self.branch(is_enough);
        let after = self.func.new_block();
        let new_limit = self.func.new_param(after, Ty::Int, false);
        self.func.blocks[enough].end = End::Jump(after, vec![limit]);
        (self.block, self.func.blocks[short].cold) = (short, true);
        let operands = [Val::Entry(generator), Val::Int(end), Val::Int(limit)];
        let more = self.host_with_result(HostOp::Supply, &operands, Type::Int)?.words();
        self.end(End::Jump(after, more.to_vec()));
        self.block = after;
        self.write_place(drawn, Val::Int(end));
        self.write_place(supplied, Val::Int(new_limit));

        let Val::Seq(_, class, ring) = self.ring(generator) else { unreachable!("a ring is a sequence") };
        Ok(std::array::from_fn(|ahead| {
            let index = self.with_int(Binary::Add, first, ahead as i64);
            let index = self.with_int(Binary::And, index, RING as i64 - 1);
            let word = self.load(class, ring, index)[0];
            self.tempered(word)
        }))
    }

    fn ring(&mut self, generator: Path) -> Val {
        let (path, kind) = (self.path(Step::Ring(generator)), SeqKind::Array(b'I'));
        let classes = &mut self.profile.classes;
        self.profile.inputs.entry(path).or_insert_with(|| Type::Seq(kind, classes.create(kind)));
        self.observed.insert(path);
        self.unbox(path)
    }

    fn tempered(&mut self, word: Value) -> Value {
        use Binary::{And, Shl, UShr};
        let steps = [(UShr, 11, None), (Shl, 7, Some(0x9d2c_5680)), (Shl, 15, Some(0xefc6_0000)), (UShr, 18, None)];
        steps.into_iter().fold(word, |word, (shift, count, mask)| {
            let shifted = self.with_int(shift, word, count);
            let shifted = mask.map_or(shifted, |mask| self.with_int(And, shifted, mask));
            self.xor(word, shifted)
        })
    }
}
