//! Loops that use up what the host supplies in batches, such as random numbers.
//!
//! To a kernel, running out is a failure. Knowing which variable counts toward which, the runtime stops short of that.

use super::{Deferral, Variable};
use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Func, Op, Value};

/// The positions of two variables of a loop: the first must stay at or below the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Supply {
    pub used: usize,
    pub limit: usize,
}

/// `None` if the loop never asks for more. One whose use does not simply count is left out.
pub fn find(
    graph: &Func,
    cfg: &Cfg,
    nest: &Loop,
    deferrals: &[Deferral],
    variables: &[Variable],
) -> Option<Vec<Supply>> {
    let asks =
        |value: &Value| matches!(graph[*value].op, Op::Host(site, _) if deferrals[site as usize] == Deferral::Supplies);
    let requests: Vec<_> = nest.insts(graph).filter(asks).collect();
    let supply = |&request: &Value| {
        let [used, limit] = [0, 1].map(|operand| variable_behind(graph, cfg, nest, graph[request].args[operand]));
        Some(Supply { used: used?, limit: limit? }).filter(|it| matches!(variables[it.used], Variable::Counter(_)))
    };
    let mut supplies: Vec<_> = requests.iter().filter_map(supply).collect();
    supplies.dedup();
    (!requests.is_empty()).then_some(supplies)
}

/// Follows additions, and the ways into merges and inner loops on which nothing was supplied.
fn variable_behind(graph: &Func, cfg: &Cfg, nest: &Loop, mut value: Value) -> Option<usize> {
    loop {
        value = graph.plain(value);
        let home = cfg.home(value);
        value = match graph[value].op {
            Op::Param if home == nest.header => return graph.blocks[home].params.iter().position(|&it| it == value),
            Op::Param if nest.contains(home) => {
                let mut ways = cfg.preds[home].iter().zip(cfg.sources(graph, value));
                ways.find(|&(&from, _)| !graph.blocks[from].cold && !cfg.dominates(home, from))?.1
            }
            Op::Binary(Binary::Add) => graph[value].args[0],
            _ => return None,
        };
    }
}
