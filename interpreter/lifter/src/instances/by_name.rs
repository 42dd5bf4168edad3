//! `hasattr`, `getattr` and `operator.attrgetter`, where the name is a constant and the attribute is plain data.

use crate::attributes::Found;
use crate::calls::Arguments;
use crate::code::Name;
use crate::lifter::{Flow, Lifter, raises, unsupported};
use crate::live::{Look, Step};
use crate::region::HostOp;
use crate::types::Type;
use crate::value::Val;

impl Lifter<'_> {
    /// A call of an `attrgetter`.
    pub(crate) fn get_named(&mut self, name: Name, arguments: &Arguments) -> Flow<Val> {
        let ([owner], []) = (&arguments.values[..], &arguments.keywords[..]) else { return raises() };
        let owner = self.narrow(owner)?;
        match self.instance(&owner).map(|id| self.find_in_instance(id, name)) {
            Some(Some(Found::Value(val))) => Ok(val),
            Some(_) => unsupported("reading this attribute"),
            None => self.read_field(&owner, name),
        }
    }

    /// Ends the flow for instances of classes that have no say in the attribute. The call gives `found` if there is
    /// one, or else the attribute; where that is missing, it gives `missing`.
    pub(super) fn probe_attribute(
        &mut self,
        [owner, name]: [&Val; 2],
        [found, missing]: [Option<&Val>; 2],
        operands: usize,
    ) -> Flow {
        let Some(name) = self.constant_name(name) else { return Ok(()) };
        let has_no_say = |this: &mut Lifter<'_>, class| {
            let member = this.path(Step::Member(class, name));
            (matches!(this.look(class), Look::Class { plain: true, .. }) && this.look(member) == Look::Unbound)
                .then_some(class)
        };
        let give_missing = |this: &mut Self| missing.map_or_else(raises, |it| this.finish_with(operands, [it.clone()]));
        self.dispatch(owner, &has_no_say, &|this, _| {
            let val = match this.instance(owner).map(|id| this.find_in_instance(id, name)) {
                Some(Some(Found::Value(val))) => val,
                Some(_) => return give_missing(this),
                None => {
                    this.note_load(owner, name);
                    this.load_with_host(name);
                    this.read_field_or(owner, name, |this| {
                        this.host_with_result(HostOp::Lacks(name), std::slice::from_ref(owner), Type::None)?;
                        give_missing(this)
                    })?
                }
            };
            this.finish_with(operands, [found.cloned().unwrap_or(val)])
        })
    }
}
