//! Takes prints out of a kernel, with the formatting that feeds nothing else.
//!
//! The kernel logs their operands, and the host replays the log as each chunk is committed. What it cannot defer
//! stays a way to fail.

use rustc_hash::FxHashMap;

use super::carried::Uses;
use super::rows::{MOST_VALUES, Rows};
use super::{Commit, Log};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Block, Cursor, Func, Op, Ty, Value};

/// What the front end knows of one of its operations. Any that may wait takes only values that cannot change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deferral {
    Never,
    /// It has no effect, and gives one word.
    Formats,
    Prints,
    /// It does not wait. It takes how much is needed and how much there is, and gives more. See [`super::supplies`].
    Supplies,
}

/// The operations of one block, which one row of the log stands for.
pub type Script = Vec<Deferred>;

#[derive(Clone, Debug)]
pub struct Deferred {
    pub site: u32,
    pub operands: Vec<Operand>,
    /// The variable of the loop that keeps its result.
    pub variable: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Constant(u64),
    Column(u8),
    /// What that site last gave.
    Result(u32),
}

/// The operations of a graph's loop that can wait, each with the variable that keeps its result.
#[derive(Default)]
pub struct Waiting(FxHashMap<Value, Option<usize>>);

impl Waiting {
    /// Gives `None` if no print can wait.
    pub fn find(graph: &Func, cfg: &Cfg, nest: &Loop, deferrals: &[Deferral]) -> Option<Waiting> {
        let deferral = |value: Value| match graph[value].op {
            Op::Host(site, None) if deferrals[site as usize] != Deferral::Supplies => deferrals[site as usize],
            _ => Deferral::Never,
        };
        nest.insts(graph).find(|&value| deferral(value) == Deferral::Prints)?;
        let uses = Uses::new(graph, nest);
        let mut waiting: FxHashMap<_, _> =
            nest.insts(graph).filter(|&value| deferral(value) != Deferral::Never).map(|value| (value, None)).collect();
        loop {
            let can_wait = |host: Value| {
                let mut kept = None;
                for &output in uses.of(host).iter().filter(|&&user| graph[user].op != Op::Binary(Binary::Eq)) {
                    (!uses.is_condition(output)).then_some(())?;
                    for &user in uses.of(output).iter().filter(|user| !waiting.contains_key(user)) {
                        let variable = keeper(graph, cfg, nest, &uses, output, user)?;
                        kept.replace(variable).is_none().then_some(())?;
                    }
                }
                let neighbours = graph.blocks[cfg.home(host)].insts.iter().filter(|it| waiting.contains_key(it));
                (neighbours.map(|&it| graph[it].args.len()).sum::<usize>() <= MOST_VALUES).then_some((host, kept))
            };
            let next: FxHashMap<_, _> = waiting.keys().copied().filter_map(can_wait).collect();
            if next.len() == waiting.len() {
                return next.keys().any(|&host| deferral(host) == Deferral::Prints).then_some(Waiting(next));
            }
            waiting = next;
        }
    }

    /// Whether this is such an operation, or its result.
    pub fn has(&self, graph: &Func, value: Value) -> bool {
        self.0.contains_key(&if matches!(graph[value].op, Op::Output(_)) { graph[value].args[0] } else { value })
    }

    /// Ends each copy of a block with a row of the log that is input `word`. `copies` maps the operands too.
    pub fn log(
        &self,
        graph: &Func,
        body: &mut Func,
        blocks: &[(Block, Block)],
        copies: &FxHashMap<Value, Value>,
        word: u32,
    ) -> Option<Log> {
        let hosts = |block: Block| graph.blocks[block].insts.iter().copied().filter(|it| self.0.contains_key(it));
        let blocks: Vec<_> = blocks.iter().filter(|&&(block, _)| hosts(block).next().is_some()).collect();
        blocks.first()?;
        let is_logged = |&arg: &Value| !self.has(graph, arg);
        let logged = |block: Block| {
            let args = hosts(block).flat_map(|host| graph[host].args.iter().copied()).filter(is_logged);
            let mut values: Vec<_> =
                args.map(|arg| copies[&arg]).filter(|&it| plain_constant(body, it).is_none()).collect();
            values.sort_unstable();
            values.dedup();
            values
        };
        let places: Vec<_> = blocks.iter().map(|&&(block, _)| logged(block)).collect();
        let rows = Rows::new(body, places.into_iter());

        let site = |host: Value| if let Op::Host(site, _) = graph[host].op { site } else { unreachable!("a host's") };
        let mut scripts = Vec::new();
        for (place, &&(block, copy)) in blocks.iter().enumerate() {
            let operand = |&arg: &Value| match rows.places[place].iter().find(|(value, _)| *value == copies[&arg]) {
                _ if self.has(graph, arg) => Operand::Result(site(graph[arg].args[0])),
                Some(&(_, column)) => Operand::Column(column),
                None => Operand::Constant(plain_constant(body, copies[&arg]).expect("all else is logged")),
            };
            let deferred = |host: Value| Deferred {
                site: site(host),
                operands: graph[host].args.iter().map(operand).collect(),
                variable: self.0[&host],
            };
            scripts.push(hosts(block).map(deferred).collect());
            rows.append(&mut Cursor::new(body, copy), word, place);
        }
        Some(Log { class: rows.class, commit: Commit::Print { scripts, tag: rows.tag } })
    }
}

/// A constant reference has no word until it is compiled.
fn plain_constant(func: &Func, value: Value) -> Option<u64> {
    func.constant(value).filter(|_| func[value].ty != Ty::Ref)
}

/// The variable that takes `output` through `param` whenever it is made, takes nothing else, and is never read.
fn keeper(graph: &Func, cfg: &Cfg, nest: &Loop, uses: &Uses, output: Value, param: Value) -> Option<usize> {
    let members = uses.closure(param, |_, _| true);
    let only_passes_on = |&member: &Value| {
        let arrives = |(&pred, source): (&Block, Value)| match source == output {
            true => pred == cfg.home(output),
            false => members.contains(&source) || !nest.contains(pred),
        };
        graph[member].op == Op::Param
            && !uses.is_condition(member)
            && uses.of(member).iter().all(|user| *user == uses.of(member)[0])
            && cfg.preds[cfg.home(member)].iter().zip(cfg.sources(graph, member)).all(arrives)
    };
    let params = &graph.blocks[nest.header].params;
    let variables: Vec<_> = (0..params.len()).filter(|&index| members.contains(&params[index])).collect();
    (variables.len() == 1 && members.iter().all(only_passes_on)).then(|| variables[0])
}
