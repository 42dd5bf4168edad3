//! Removes block parameters that only ever hold one value, or that always equal another parameter.

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Func, Value, resolve};

/// Returns whether any was removed.
pub fn run(func: &mut Func) -> bool {
    let cfg = Cfg::new(func);
    let params = cfg.order.iter().flat_map(|&block| &func.blocks[block].params);
    let mut params: Vec<_> = params.map(|&param| (param, cfg.sources(func, param).collect::<Vec<_>>())).collect();
    let mut replacements = FxHashMap::default();
    loop {
        let before = replacements.len();
        params.retain_mut(|(param, sources)| {
            sources.iter_mut().for_each(|source| *source = resolve(&replacements, *source));
            let mut others = sources.iter().filter(|&source| source != param);
            match others.next() {
                Some(&only) if others.all(|&other| other == only) => replacements.insert(*param, only).is_some(),
                _ => true,
            }
        });
        if replacements.len() == before {
            replacements.extend(twins(func, &cfg, &params));
            params.retain(|(param, _)| !replacements.contains_key(param));
        }
        if replacements.len() == before {
            break;
        }
    }
    remove(func, &cfg, |param| replacements.contains_key(&param));
    func.replace_uses(&replacements);
    !replacements.is_empty()
}

/// Assumes that the parameters of a block are all equal, and tells them apart until nothing contradicts that.
fn twins(func: &Func, cfg: &Cfg, params: &[(Value, Vec<Value>)]) -> Vec<(Value, Value)> {
    let mut leaders: FxHashMap<Value, Value> = FxHashMap::default();
    let mut groups = 0;
    loop {
        let (mut first, mut next) = (FxHashMap::default(), FxHashMap::default());
        for (param, sources) in params {
            let leader = |source: &Value| *leaders.get(source).unwrap_or(source);
            let sources: Vec<_> = if groups == 0 { Vec::new() } else { sources.iter().map(leader).collect() };
            let key = (cfg.home(*param), func[*param].ty, func[*param].wide, sources);
            next.insert(*param, *first.entry(key).or_insert(*param));
        }
        if first.len() == groups {
            return next.into_iter().filter(|(param, leader)| param != leader).collect();
        }
        (leaders, groups) = (next, first.len());
    }
}

/// Drops the chosen parameters, with the arguments passed for them.
pub(super) fn remove(func: &mut Func, cfg: &Cfg, chosen: impl Fn(Value) -> bool) {
    for &block in &cfg.order {
        let keep: Vec<_> = func.blocks[block].params.iter().map(|&param| !chosen(param)).collect();
        if keep.contains(&false) {
            let filter = |values: &mut Vec<Value>| {
                let mut keep = keep.iter();
                values.retain(|_| keep.next() == Some(&true));
            };
            filter(&mut func.blocks[block].params);
            cfg.preds[block].iter().for_each(|&pred| filter(func.jump_args_mut(pred)));
        }
    }
}
