//! Makes a device seem worse than it is, or software seem hardware, so that tests reach what is otherwise rare.
//!
//! `PYP_GPU_TRIAL` is a list such as `binding=4096,lose=3`, which docs/gpu.md describes.

#[derive(Clone, Copy, Default)]
pub struct Trial {
    /// The most bytes in a binding, in a buffer, in a staging buffer, and in all the arrays' buffers together.
    pub binding: Option<u64>,
    pub buffer: Option<u64>,
    pub staging: Option<u64>,
    pub memory: Option<u64>,
    /// The device is destroyed in place of this submission, counting from 1.
    pub lose: Option<u64>,
    /// The probe's float divisions come out one bit wrong.
    pub inexact: bool,
    /// Shaders are written as for an adapter whose `fma` rounds once.
    pub fuses: bool,
    pub hardware: bool,
}

impl Trial {
    pub fn from_env() -> Result<Trial, String> {
        let mut trial = Trial::default();
        for item in std::env::var("PYP_GPU_TRIAL").unwrap_or_default().split(',').filter(|item| !item.is_empty()) {
            let (name, value) = item.split_once('=').map_or((item, None), |(name, value)| (name, value.parse().ok()));
            match (name, value) {
                ("binding", Some(1024..)) => trial.binding = value,
                ("buffer", Some(1024..)) => trial.buffer = value,
                ("staging", Some(1024..)) => trial.staging = value,
                ("memory", Some(_)) => trial.memory = value,
                ("lose", Some(_)) => trial.lose = value,
                _ if item == "inexact" => trial.inexact = true,
                _ if item == "fuses" => trial.fuses = true,
                _ if item == "hardware" => trial.hardware = true,
                _ => return Err(format!("PYP_GPU_TRIAL has '{item}', which means nothing")),
            }
        }
        Ok(trial)
    }
}
