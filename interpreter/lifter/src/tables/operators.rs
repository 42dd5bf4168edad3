//! Comparisons and operators between two dicts or two sets, each of which is a function of the prelude.

use rustpython_compiler_core::bytecode::{BinaryOperator, ComparisonOperator};

use super::{Table, TableKind};
use crate::calls::Arguments;
use crate::lifter::{Flow, Lifter};
use crate::state::Link;
use crate::types::Type;

impl Lifter<'_> {
    pub(super) fn compare_tables(&mut self, table: Table, op: u32) -> Flow {
        use ComparisonOperator::*;
        use TableKind::*;
        let (Some(other), Ok(op)) = (self.table_at(0)?, ComparisonOperator::try_from(op)) else { return Ok(()) };
        let name = match (table.kind, other.kind, op) {
            (Set | FrozenSet, Set | FrozenSet, _) => match op {
                Less => "is_proper_subset",
                LessOrEqual => "is_subset",
                Greater => "is_proper_superset",
                GreaterOrEqual => "is_superset",
                Equal => "is_same_set",
                NotEqual => "is_other_set",
            },
            _ if !self.has_plain_items(table.class) => return Ok(()),
            (Dict | DefaultDict(_), Dict | DefaultDict(_), Equal) => "is_same_dict",
            (Dict | DefaultDict(_), Dict | DefaultDict(_), NotEqual) => "is_other_dict",
            _ => return Ok(()),
        };
        self.on_both(name)
    }

    pub(super) fn table_operator(&mut self, table: Table, op: u32) -> Flow {
        use BinaryOperator::*;
        use TableKind::*;
        let Ok(op) = BinaryOperator::try_from(op) else { return Ok(()) };
        let other = self.table_at(0)?;
        let name = match (table.kind, other.map(|other| other.kind), op) {
            (Set, Some(Set | FrozenSet), Or) => "union_of",
            (Set, Some(Set | FrozenSet), And) => "intersection_of",
            (Set, Some(Set | FrozenSet), Subtract) => "difference_of",
            (Set, Some(Set | FrozenSet), Xor) => "symmetric_difference_of",
            (Set, Some(Set | FrozenSet), InplaceOr) => "with_all_added",
            (Set, Some(Set | FrozenSet), InplaceAnd)
                if self.has_single_forms(table)? && self.has_single_forms(other.expect("it is a set"))? =>
            {
                "with_only_common"
            }
            (Set, Some(Set | FrozenSet), InplaceSubtract) => "with_all_discarded",
            (Set, Some(Set | FrozenSet), InplaceXor) => "with_all_toggled",
            (FrozenSet, Some(Set | FrozenSet), Or | InplaceOr) => "frozen_union_of",
            (FrozenSet, Some(Set | FrozenSet), And | InplaceAnd) => "frozen_intersection_of",
            (FrozenSet, Some(Set | FrozenSet), Subtract | InplaceSubtract) => "frozen_difference_of",
            (Dict, Some(Dict), Or) => "merged",
            (Dict, Some(Dict), InplaceOr) => "with_all_entries",
            (FrozenSet, ..) => return Ok(()),
            _ if crate::numbers::out_of_place(op) == op => return Ok(()),
            _ => return self.leave_to_the_vm(table),
        };
        self.on_both(name)
    }

    /// Whether no two of its possible keys are equal and yet differ, as `1` and `1.0` do.
    fn has_single_forms(&mut self, table: Table) -> Flow<bool> {
        let has_others = |ty: &Type| matches!(ty, Type::Float | Type::Number | Type::Complex | Type::Keyed(..));
        self.part_of(table, 0).map(|(ty, _)| !ty.any(&has_others))
    }

    fn on_both(&mut self, name: &'static str) -> Flow {
        self.call_prelude(name, Arguments::positional(self.peek_many(2)), Link::Result(2)).map(drop)
    }
}
