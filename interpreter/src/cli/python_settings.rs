//! Python's own settings, each from its switch or `-X` option and its `PYTHON*` variable.

use std::num::NonZeroI32;

use pyp::vm::Settings;

use super::arguments::Arguments;

/// Gives the settings, or says which one has a bad value.
pub fn read(arguments: &Arguments) -> Result<Settings, String> {
    let sources = Sources(arguments);
    let mut settings = Settings::default();
    settings.isolated = arguments.has('I');
    settings.ignore_environment = arguments.ignores_environment();
    settings.import_site = !arguments.has('S');
    settings.quiet = arguments.has('q');
    settings.interactive = arguments.has('i');
    settings.bytes_warning = arguments.count('b').into();
    settings.check_hash_pycs_mode = arguments.check_hash_based_pycs;
    settings.xoptions.clone_from(&arguments.x_options);

    settings.debug = sources.level('d', "PYTHONDEBUG");
    settings.optimize = sources.level('O', "PYTHONOPTIMIZE");
    settings.verbose = sources.level('v', "PYTHONVERBOSE");
    settings.inspect = sources.level('i', "PYTHONINSPECT") > 0;
    settings.write_bytecode = sources.level('B', "PYTHONDONTWRITEBYTECODE") == 0;
    settings.buffered_stdio = sources.level('u', "PYTHONUNBUFFERED") == 0;
    settings.user_site_directory = !settings.isolated && sources.level('s', "PYTHONNOUSERSITE") == 0;
    settings.safe_path = settings.isolated || arguments.has('P') || sources.text("PYTHONSAFEPATH").is_some();

    settings.dev_mode = sources.present("dev", "PYTHONDEVMODE");
    settings.faulthandler = settings.dev_mode || sources.present("faulthandler", "PYTHONFAULTHANDLER");
    settings.warn_default_encoding = sources.present("warn_default_encoding", "PYTHONWARNDEFAULTENCODING");
    settings.code_debug_ranges = !sources.present("no_debug_ranges", "PYTHONNODEBUGRANGES");
    settings.utf8_mode = sources.flag("utf8", "PYTHONUTF8")?.unwrap_or(true).into();
    settings.thread_inherit_context =
        sources.flag("thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT")?.unwrap_or(false);
    settings.context_aware_warnings =
        sources.flag("context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS")?.unwrap_or(false);

    let digits = sources.value("int_max_str_digits", "PYTHONINTMAXSTRDIGITS", "0, or 640 and up", |text| {
        text.parse().ok().filter(|&digits| digits == 0 || digits >= 640)
    })?;
    settings.int_max_str_digits = digits.unwrap_or(settings.int_max_str_digits);
    let cpu_count = sources.value("cpu_count", "PYTHON_CPU_COUNT", "'default', or 1 and up", |text| match text {
        "default" => Some(None),
        _ => text.parse().ok().filter(|count: &NonZeroI32| count.is_positive()).map(Some),
    })?;
    settings.cpu_count = cpu_count.flatten();

    if let Some(seed) = sources.text("PYTHONHASHSEED").filter(|seed| seed != "random" && !arguments.has('R')) {
        let refusal = format!("PYTHONHASHSEED: expected 'random', or 0 to {}, got '{seed}'", u32::MAX);
        settings.hash_seed = Some(seed.parse().map_err(|_| refusal)?);
    }
    if let Some(choice) = sources.text("PYTHONIOENCODING") {
        let mut parts = choice.splitn(2, ':').map(|part| (!part.is_empty()).then(|| part.to_owned()));
        settings.stdio_encoding = parts.next().flatten();
        settings.stdio_errors = parts.next().flatten();
    }
    settings.warnoptions = warning_filters(&sources, &settings);
    Ok(settings)
}

/// In rising order of priority.
fn warning_filters(sources: &Sources<'_>, settings: &Settings) -> Vec<String> {
    let from_variable = sources.text("PYTHONWARNINGS").unwrap_or_default();
    let bytes = match settings.bytes_warning {
        0 => None,
        1 => Some("default::BytesWarning"),
        _ => Some("error::BytesWarning"),
    };
    let given = (settings.dev_mode.then_some("default").into_iter())
        .chain(from_variable.split(',').filter(|filter| !filter.is_empty()))
        .chain(sources.0.warnings.iter().map(String::as_str))
        .chain(bytes);
    let mut filters: Vec<String> = Vec::new();
    for filter in given {
        if !filters.iter().any(|earlier| earlier == filter) {
            filters.push(filter.to_owned());
        }
    }
    filters
}

struct Sources<'a>(&'a Arguments);

impl Sources<'_> {
    fn text(&self, variable: &str) -> Option<String> {
        self.0.variable(variable).map(|value| value.to_string_lossy().into_owned())
    }

    /// How often a switch was given, or its variable's number if that is higher. Any other text counts as 1.
    fn level(&self, switch: char, variable: &str) -> u8 {
        self.0.count(switch).max(self.text(variable).map_or(0, |text| text.parse().unwrap_or(1)))
    }

    fn present(&self, option: &str, variable: &str) -> bool {
        self.0.x_option(option).is_some() || self.text(variable).is_some()
    }

    fn flag(&self, option: &str, variable: &str) -> Result<Option<bool>, String> {
        self.value(option, variable, "1 or 0", |text| match text {
            "" | "1" => Some(true),
            "0" => Some(false),
            _ => None,
        })
    }

    /// The value of an `-X` option or, failing that, of its variable.
    fn value<T>(
        &self,
        option: &str,
        variable: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let (source, text) = match (self.0.x_option(option), self.text(variable)) {
            (Some(value), _) => (format!("-X {option}"), value.unwrap_or_default().to_owned()),
            (None, Some(text)) => (variable.to_owned(), text),
            (None, None) => return Ok(None),
        };
        parse(&text).map(Some).ok_or_else(|| format!("{source}: expected {expected}, got '{text}'"))
    }
}
