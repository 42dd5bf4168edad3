//! An image editor whose filters are Python functions. They work on its pixels where they lie, on all cores.
//!
//! ```sh
//! cargo run --release --ignore-rust-version --example image_filter -- [INPUT.ppm] OUTPUT.ppm blur vignette
//! ```
//!
//! Pictures are binary PPM files, and with no input it draws one. `FILTERS=FILE` names a script to use in place of
//! `filters.py`.

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use pyp::{Array, Builder, Module, Runtime};

const USAGE: &str = "usage: image_filter [INPUT.ppm] OUTPUT.ppm FILTER...  (blur, edges or vignette)";
const FILTERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/image_filter/filters.py");

struct Image {
    width: usize,
    height: usize,
    /// Red, green and blue, row by row.
    pixels: Vec<u8>,
}

fn main() -> ExitCode {
    edit().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn edit() -> Result<(), Box<dyn Error>> {
    let (files, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.ends_with(".ppm"));
    let (mut image, output) = match &files[..] {
        [output] => (Image::sample(1280, 720), output),
        [input, output] => {
            let bytes = std::fs::read(input).map_err(|error| format!("{input}: {error}"))?;
            (Image::from_ppm(&bytes).ok_or(format!("{input}: not a binary PPM file of 8 bits"))?, output)
        }
        _ => return Err(USAGE.into()),
    };

    // A filter that never ends costs its user half a minute, and not the editor.
    let runtime = Builder::new().time_limit(Duration::from_secs(30)).build()?;
    load_filters(&runtime, &std::env::var("FILTERS").unwrap_or(FILTERS.to_owned()))?;
    for filter in &filters {
        let start = Instant::now();
        image = image.filtered(&runtime, filter)?;
        println!("{filter}: {:.1?}", start.elapsed());
    }
    for entry in runtime.report()?.loops.iter().filter(|entry| entry.backend == pyp::Tier::Threads && entry.parallel) {
        println!("the loop on line {} ran on threads", entry.line);
    }
    Ok(std::fs::write(output, image.to_ppm())?)
}

fn load_filters(runtime: &Runtime, script: &str) -> pyp::Result<()> {
    let editor = Module::new("editor")
        .function("progress", |message: String| println!("  {message}"))
        .pure_function("to_light", to_light)
        .pure_function("to_srgb", to_srgb);
    runtime.register_module(editor)?;
    runtime.run_file(script)
}

/// How much light a level of sRGB stands for, from 0 to 1.
fn to_light(level: u8) -> f64 {
    let level = f64::from(level) / 255.0;
    if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(light: f64) -> u8 {
    let level = if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (level * 255.0).round() as u8
}

impl Image {
    fn filtered(&self, runtime: &Runtime, filter: &str) -> pyp::Result<Self> {
        let (shape, mut pixels) = ([self.height, self.width, 3], vec![0; self.pixels.len()]);
        runtime.call::<()>(filter, (Array::new(&self.pixels, shape), Array::new(&mut pixels, shape)))?;
        Ok(Self { pixels, ..*self })
    }

    /// A chequered board under a wash of colour.
    fn sample(width: usize, height: usize) -> Self {
        let pixel = |at: usize| {
            let (x, y) = (at % width, at / width);
            [x * 255 / width, y * 255 / height, (x / 80 + y / 80) % 2 * 255].map(|level| level as u8)
        };
        Self { width, height, pixels: (0..width * height).flat_map(pixel).collect() }
    }

    fn from_ppm(bytes: &[u8]) -> Option<Self> {
        let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"#"));
        let mut words = lines.flat_map(|line| line.split(u8::is_ascii_whitespace)).filter(|word| !word.is_empty());
        let is_binary = words.next()? == b"P6";
        let mut number = || str::from_utf8(words.next()?).ok()?.parse::<usize>().ok();
        let (width, height, brightest) = (number()?, number()?, number()?);
        let start = bytes.len().checked_sub(width.checked_mul(height)?.checked_mul(3)?)?;
        (is_binary && brightest == 255).then(|| Self { width, height, pixels: bytes[start..].to_vec() })
    }

    fn to_ppm(&self) -> Vec<u8> {
        [format!("P6\n{} {}\n255\n", self.width, self.height).as_bytes(), &self.pixels].concat()
    }
}

#[test]
fn each_filter_runs_in_parallel_and_gives_the_interpreters_pixels() {
    let [slow, fast] = [pyp::Backend::Interpreter, pyp::Backend::Threads].map(|backend| {
        let runtime = Builder::new().backend(backend).build().unwrap();
        load_filters(&runtime, FILTERS).unwrap();
        runtime
    });
    let image = Image::from_ppm(&Image::sample(24, 16).to_ppm()).unwrap();
    let script = std::fs::read_to_string(FILTERS).unwrap();
    let over_rows = script.lines().zip(1..).filter(|(text, _)| text.starts_with("    for y in"));
    for (filter, (_, line)) in ["blur", "edges", "vignette"].into_iter().zip(over_rows) {
        let pixels = image.filtered(&fast, filter).unwrap().pixels;
        assert!(pixels != image.pixels && pixels == image.filtered(&slow, filter).unwrap().pixels, "{filter}");
        let report = fast.report().unwrap();
        assert!(report.loops.iter().any(|it| it.line == line && it.parallel), "{}", report.explain());
    }
}
