//! Places in the program's source, and their text.
//!
//! A file is read when the report is written. Where there is none, as with `-c`, only the line can be given.

use std::cell::RefCell;

use pyp_lifter::{Author, CodeId, Spot, Variable};
use rustc_hash::FxHashMap;
use rustpython_vm::VirtualMachine;
use rustpython_vm::bytecode::Opcode;

use crate::world::{World, file_name, interned};

/// A longer expression is cut short.
const LONGEST_QUOTE: usize = 60;

/// Where a loop or a function is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub file: String,
    pub line: u32,
    /// Tells apart loops on one line.
    spot: (u32, u32),
    pub is_function: bool,
}

/// The expression of one instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    file: String,
    /// A line and a column, both counted from 1.
    start: (usize, usize),
    end: (usize, usize),
    /// It is the subscript or attribute that is used, and not a call or a loop that uses several.
    pub is_element: bool,
}

/// The files that have been read, by lines.
#[derive(Default)]
pub struct Sources(RefCell<FxHashMap<String, Vec<String>>>);

impl Label {
    pub fn is_gone(&self, world: &World) -> bool {
        world.object(CodeId(self.spot.0)).is_none()
    }

    /// In the prelude, it is that of the call that is being served.
    pub fn of(mut spot: Spot, world: &mut World, vm: &VirtualMachine) -> Option<Label> {
        if world.decoded(spot.code, vm).author == Author::Prelude {
            spot = crate::consumers::client()?.call;
        }
        let code = world.decoded(spot.code, vm);
        let object = world.object(spot.code)?;
        let is_function = code.start() == spot.pc && code.loop_at(spot.pc).is_none();
        let line =
            if is_function { object.first_line_number.map_or(0, |line| line.get() as u32) } else { code.line(spot.pc) };
        Some(Label { file: file_name(object), line, spot: (spot.code.0, spot.pc), is_function })
    }
}

impl Place {
    /// The last of these calls that is in the user's code, or failing that in the library.
    pub fn of(spots: &[Spot], world: &mut World, vm: &VirtualMachine) -> Option<Place> {
        let mut last_by = |author| spots.iter().rfind(|spot| world.decoded(spot.code, vm).author == author);
        let spot = last_by(Author::User).or_else(|| last_by(Author::Library))?;
        let (instr, code) = (world.decoded(spot.code, vm).at(spot.pc)?, world.object(spot.code)?);
        let (start, end) = code.code.locations.get(instr.at as usize)?;
        let [start, end] = [start, end].map(|it| (it.line.get(), it.character_offset.get()));
        let is_element =
            matches!(instr.op, Opcode::BinaryOp | Opcode::StoreSubscr | Opcode::LoadAttr | Opcode::StoreAttr);
        Some(Place { file: file_name(code), start, end, is_element })
    }

    pub fn first_line(&self) -> u32 {
        self.start.0 as u32
    }

    /// "line 12", with the file unless that is the loop's.
    pub fn line(&self, label: &Label) -> String {
        let line = self.start.0;
        if self.file == label.file { format!("line {line}") } else { format!("line {line} of {}", self.file) }
    }
}

impl Sources {
    pub fn quote(&self, place: &Place) -> Option<String> {
        let mut files = self.0.borrow_mut();
        let read_lines = || {
            // Columns count the bytes of UTF-8, so they mean nothing in a file that is not.
            let text = read(&place.file).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER));
            text.unwrap_or_default().lines().map(str::to_owned).collect()
        };
        let lines = files.entry(place.file.clone()).or_insert_with(read_lines);
        let (line, is_whole) = (lines.get(place.start.0 - 1)?, place.start.0 == place.end.0);
        let text = line.get(place.start.1 - 1..if is_whole { place.end.1 - 1 } else { line.len() })?.trim();
        let is_whole = is_whole && text.chars().count() <= LONGEST_QUOTE;
        (!text.is_empty()).then(|| format!("{text:.LONGEST_QUOTE$}{}", if is_whole { "" } else { "..." }))
    }
}

/// A file's text, with `\n` at the ends of its lines.
pub fn read(file: &str) -> Option<String> {
    // Reading a pipe again could wait for ever.
    let bytes = std::path::Path::new(file).is_file().then(|| std::fs::read(file).ok())??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// `None` for a variable of the prelude, which the user never wrote.
pub fn name_of(variable: Variable, world: &mut World, vm: &VirtualMachine) -> Option<&'static str> {
    match variable {
        Variable::Global(name) | Variable::Attribute(name) => Some(name.text),
        Variable::Local(id, _) if world.decoded(id, vm).author == Author::Prelude => None,
        Variable::Local(id, index) => {
            let code = &world.object(id)?.code;
            let is_local = |name: &&_| code.varnames.iter().any(|other| std::ptr::eq(*other, *name));
            let cells = code.cellvars.iter().filter(|name| !is_local(name));
            code.varnames.iter().chain(cells).chain(&code.freevars).nth(index as usize)?.as_wtf8().as_str().ok()
        }
    }
}

/// These calls, up to the last whose code can name this variable.
pub fn up_to_mention<'a>(spots: &'a [Spot], variable: Variable, world: &World) -> &'a [Spot] {
    let mentions = |spot: &Spot| match variable {
        Variable::Local(code, _) => spot.code == code,
        Variable::Global(name) | Variable::Attribute(name) => world
            .object(spot.code)
            .is_some_and(|it| it.code.names.iter().any(|other| std::ptr::eq(*other, interned(name)))),
    };
    spots.iter().rposition(mentions).map_or(spots, |last| &spots[..=last])
}
