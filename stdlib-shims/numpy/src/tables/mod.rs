//! The inner loop of `loadtxt`: lines of text to rows of numbers. `numpy/_loadtxt.py` checks the arguments.

mod fields;
mod numbers;

use pyp_arrays::Array;
use pyp_ufuncs::{DType, Scalar};
use rustpython_vm::builtins::{PyBaseExceptionRef, PyBytes, PyStr};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine};

use self::fields::{Row, Syntax};
use crate::{Names, OrRaise, bind, new_array, to_dtype, to_element, to_isize, to_text};

pub(crate) fn define(names: &mut Names) {
    names.function("_read_table", read_table);
}

/// `texts` gives single lines, or with `in_blocks` runs of whole lines. `converters` is called with the number of
/// fields in the first row, and gives a callable or `None` for each column of the result.
fn read_table(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let required = ["texts", "in_blocks", "encoding", "dtype", "comments", "converters"];
    let ([texts, in_blocks, encoding, dtype, comments, converters], [delimiter, quote, chosen, max_rows]) =
        bind("_read_table", required, ["delimiter", "quote", "usecols", "max_rows"], args, vm)?;
    let character = |text: Option<PyObjectRef>| -> PyResult<Option<char>> {
        text.map_or(Ok(None), |text| Ok(to_text(&text, "a control character", vm)?.chars().next()))
    };
    let comments = vm.extract_elements_with(&comments, |comment| to_text(&comment, "a comment", vm))?;
    let syntax = Syntax { delimiter: character(delimiter)?, quote: character(quote)?, comments };
    let chosen = chosen.map(|chosen| vm.extract_elements_with(&chosen, |column| to_isize(&column, vm))).transpose()?;
    let max_rows = max_rows.map_or(Ok(-1), |count| to_isize(&count, vm))?.cast_unsigned();
    let (texts, in_blocks) = (texts.get_iter(vm)?, in_blocks.is_true(vm)?);
    let mut lines = Lines { texts, in_blocks, encoding, block: String::new(), taken: 0 };
    let mut table = Table { dtype: to_dtype(&dtype, vm)?, chosen, converters: Vec::new(), rows: 0, bytes: Vec::new() };

    let mut row = Row::default();
    // No line after the last row is taken: the caller may go on reading the file.
    while table.rows < max_rows && syntax.split(&mut row, &mut |line| lines.next(line, vm), vm)? {
        if row.len() == 0 {
            continue;
        }
        if table.rows == 0 {
            let given = converters.call((row.len(),), vm)?;
            table.converters = vm.extract_elements_with(&given, |each| Ok((!vm.is_none(&each)).then_some(each)))?;
        }
        table.push(&row, vm)?;
    }
    let shape = [table.rows, table.converters.len()];
    Ok(new_array(Array::from_slice(&shape, table.dtype, &table.bytes).or_raise(vm)?, vm))
}

struct Lines {
    texts: PyIter,
    in_blocks: bool,
    encoding: PyObjectRef,
    block: String,
    /// How many bytes of `block` have been given out.
    taken: usize,
}

impl Lines {
    /// Replaces `line` with the next one, if there is one.
    fn next(&mut self, line: &mut String, vm: &VirtualMachine) -> PyResult<bool> {
        if self.taken == self.block.len() {
            vm.check_signals()?;
            let PyIterReturn::Return(mut text) = self.texts.next(vm)? else { return Ok(false) };
            if text.downcastable::<PyBytes>() {
                text = vm.call_method(&text, "decode", (self.encoding.clone(),))?;
            }
            let Some(text) = text.downcast_ref::<PyStr>() else {
                return Err(vm.new_type_error("non-string returned while reading data"));
            };
            self.block.clear();
            self.block.push_str(&text.to_string_lossy());
            self.taken = 0;
        }
        let rest = &self.block[self.taken..];
        let len = rest.find('\n').filter(|_| self.in_blocks).map_or(rest.len(), |end| end + 1);
        line.clear();
        line.push_str(&rest[..len]);
        self.taken += len;
        Ok(true)
    }
}

struct Table {
    dtype: DType,
    /// The fields to keep, if not all.
    chosen: Option<Vec<isize>>,
    /// One for each column.
    converters: Vec<Option<PyObjectRef>>,
    rows: usize,
    bytes: Vec<u8>,
}

impl Table {
    fn push(&mut self, row: &Row, vm: &VirtualMachine) -> PyResult<()> {
        let (width, found, number) = (self.converters.len(), row.len(), self.rows + 1);
        if self.chosen.as_ref().map_or(found, Vec::len) != width {
            return Err(vm.new_value_error(format!(
                "the number of columns changed from {width} to {found} at row {number}; \
                 use `usecols` to select a subset and avoid this error"
            )));
        }
        let reserved = self.bytes.try_reserve(width * self.dtype.size());
        reserved.map_err(|_| vm.new_memory_error("the table is too large for memory"))?;
        for (i, converter) in self.converters.iter().enumerate() {
            let asked = self.chosen.as_ref().map_or(i.cast_signed(), |chosen| chosen[i]);
            let column = (if asked < 0 { asked + found.cast_signed() } else { asked }).cast_unsigned();
            if column >= found {
                let message = format!("invalid column index {asked} at row {number} with {found} columns");
                return Err(vm.new_value_error(message));
            }
            let field = row.field(column);
            let value: Result<Scalar, _> = match converter {
                None => numbers::parse(field, self.dtype).ok_or(None),
                Some(convert) => convert.call((field,), vm).and_then(|x| to_element(&x, self.dtype, vm)).map_err(Some),
            };
            let value = value.map_err(|cause| self.refusal(field, column, cause, vm))?;
            let mut element = [0; 16];
            // SAFETY: no element is larger.
            unsafe { value.write(element.as_mut_ptr()) };
            self.bytes.extend_from_slice(&element[..self.dtype.size()]);
        }
        self.rows += 1;
        Ok(())
    }

    #[cold]
    fn refusal(
        &self,
        field: &str,
        column: usize,
        cause: Option<PyBaseExceptionRef>,
        vm: &VirtualMachine,
    ) -> PyBaseExceptionRef {
        let shown = match (&cause, vm.new_pyobj(field).repr(vm)) {
            // Ctrl-C in a converter is no fault of the file.
            (Some(cause), _) if !cause.fast_isinstance(vm.ctx.exceptions.exception_type) => return cause.clone(),
            (_, Err(failure)) => return failure,
            (_, Ok(shown)) => shown.to_string_lossy().into_owned(),
        };
        let (dtype, row, column) = (self.dtype, self.rows, column + 1);
        let error = vm.new_value_error(format!(
            "could not convert string {shown:.100} to {dtype} at row {row}, column {column}."
        ));
        error.set_cause(cause);
        error
    }
}
