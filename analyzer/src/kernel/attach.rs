//! Makes a graph's loop pause now and then, to offer its remaining iterations to its kernel.

use super::counted::Counted;
use crate::cost::outlook::Outlook;
use crate::ir::{Binary, Block, Cursor, Emit, End, Func, Op, Ty, Value};

/// Where a kernel came from, and the graph's values that it needs.
pub struct Offer {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub counted: Counted,
    pub invariants: Vec<Value>,
}

/// The loop pauses when its counter reaches a given value, so an iteration pays one comparison.
pub fn run(graph: &mut Func, offer: &Offer, outlook: &Outlook, id: u32) {
    let counter = offer.counted.tests[0].counter;
    let variables = graph.blocks[offer.header].params.clone();
    let pause = graph.new_param(offer.header, Ty::Int, false);
    graph.jump_args_mut(offer.latch).push(pause);

    let first = graph.jump_args(offer.preheader).to_vec();
    let mut at = Cursor::new(graph, offer.preheader);
    let trips = offer.counted.trips(&mut at, &first);
    let threshold = at.emit(Op::KernelThreshold(id), &[], Ty::Int);
    let wanted = at.le(threshold, trips);
    let never = at.sub(first[counter.index], counter.step);
    let first_pause = at.select(wanted, first[counter.index], never);
    graph.jump_args_mut(offer.preheader).push(first_pause);

    // The poll and the collection stay ahead of the pause, so a kernel that stops for them can be asked again at once.
    let upkeep = |value: &&Value| matches!(graph[**value].op, Op::Poll(_) | Op::Collect(_));
    let body = graph.split_block(offer.header, graph.blocks[offer.header].insts.iter().take_while(upkeep).count());
    let call = graph.new_block();
    graph.blocks[call].cold = true;
    let mut at = Cursor::new(graph, offer.header);
    let paused = at.eq(variables[counter.index], pause);
    at.end(End::Branch(paused, call, body));

    at.block = call;
    let trips = offer.counted.trips(&mut at, &variables);
    let entries = outlook.entries(&mut at);
    let wait = at.emit(Op::Kernel(id), &[&[trips], &variables[..], &offer.invariants, &[entries]].concat(), Ty::Int);
    let output = |(&variable, word): (&Value, u32)| at.emit(Op::Output(word), &[wait], at.func[variable].ty);
    let mut next: Vec<_> = variables.iter().zip(1..).map(output).collect();
    let ahead = at.binary(Binary::Mul, wait, counter.step);
    next.push(at.add(next[counter.index], ahead));
    at.end(End::Jump(offer.header, next));
}
