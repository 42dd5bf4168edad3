//! Gathers dispatches, so that many go to the device in one submission.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use wgpu::{Buffer, BufferUsages};

use super::Meter;
use super::device::{ALIGNMENT, Device, Pipeline};
use super::fault::Fault;
use super::trial::Trial;
use crate::context::Attention;

/// The bytes of parameters in one submission.
const PARAMETERS: u64 = 1 << 16;
/// How long a request to stop may be kept waiting before the device is given up, and how often that is looked at.
const PATIENCE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(50);
const MOST_GROUPS: usize = 256;

pub struct Queue {
    pub device: Device,
    pub meter: Meter,
    attention: &'static Attention,
    clears: Vec<(Buffer, u64)>,
    steps: Vec<Step>,
    parameters: Vec<u8>,
    uniform: Buffer,
    groups: FxHashMap<(wgpu::BindGroupLayout, Vec<Bound>), wgpu::BindGroup>,
    submissions: u64,
}

/// Some bytes of a buffer, as the binding with this number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bound {
    pub number: u32,
    pub buffer: Buffer,
    pub bytes: Range<u64>,
}

struct Step {
    pipeline: Arc<Pipeline>,
    group: wgpu::BindGroup,
    parameters: u32,
    groups: [u32; 2],
}

impl Queue {
    pub fn new(device: Device, attention: &'static Attention) -> Result<Self, Fault> {
        let uniform = device.buffer(PARAMETERS, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?;
        let (meter, clears, steps, parameters, groups) = Default::default();
        Ok(Self { device, meter, attention, clears, steps, parameters, uniform, groups, submissions: 0 })
    }

    pub fn dispatch(&mut self, pipeline: &Arc<Pipeline>, parameters: &[u64], mut bound: Vec<Bound>, groups: [u32; 2]) {
        let size = (size_of_val(parameters) as u64).max(1).next_multiple_of(ALIGNMENT);
        if self.parameters.len() as u64 + size > PARAMETERS {
            self.submit(|_| {});
        }
        let start = self.parameters.len();
        self.parameters.extend(bytemuck::cast_slice::<_, u8>(parameters));
        self.parameters.resize(start + size as usize, 0);
        bound.push(Bound { number: 0, buffer: self.uniform.clone(), bytes: 0..size });
        if self.groups.len() == MOST_GROUPS {
            self.forget_buffers();
        }
        let group = self.groups.entry((pipeline.layout.clone(), bound)).or_insert_with_key(|(layout, bound)| {
            let entries: Vec<_> = bound.iter().map(Bound::entry).collect();
            self.device.inner.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
        });
        self.steps.push(Step {
            pipeline: Arc::clone(pipeline),
            group: group.clone(),
            parameters: start as u32,
            groups,
        });
        self.meter.launches += 1;
    }

    /// Zeroes the first bytes of a buffer before the next submission's dispatches.
    pub fn clear(&mut self, buffer: &Buffer, bytes: u64) {
        self.clears.push((buffer.clone(), bytes));
    }

    /// Counts afresh, now that the device has been opened and tested.
    pub fn restart(&mut self, trial: Trial, opening: Duration) {
        (self.device.trial, self.meter, self.submissions) = (trial, Meter { opening, ..Meter::default() }, 0);
    }

    /// How many dispatches have not been submitted.
    pub fn backlog(&self) -> usize {
        self.steps.len()
    }

    /// Submits the dispatches, and then whatever `more` adds.
    pub fn submit(&mut self, more: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let (device, steps) = (&self.device.inner, std::mem::take(&mut self.steps));
        self.submissions += 1;
        if self.device.trial.lose == Some(self.submissions) {
            device.destroy();
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        self.clears.drain(..).for_each(|(buffer, bytes)| encoder.clear_buffer(&buffer, 0, Some(bytes)));
        if !steps.is_empty() {
            // This is ordered after earlier submissions, so each can use the whole buffer.
            self.device.queue.write_buffer(&self.uniform, 0, &self.parameters);
            self.parameters.clear();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for Step { pipeline, group, parameters, groups: [x, y] } in steps {
                pass.set_pipeline(&pipeline.inner);
                pass.set_bind_group(0, &group, &[parameters]);
                pass.dispatch_workgroups(x, y, 1);
            }
        }
        more(&mut encoder);
        self.device.queue.submit([encoder.finish()]);
    }

    /// Waits for all that was submitted.
    pub fn wait(&self) -> Result<(), Fault> {
        let mut asked = None;
        while !self.device.wait(TICK)? {
            if self.attention.is_raised() && asked.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                return Err(self.device.give_up("a dispatch that could not be stopped kept the program waiting"));
            }
        }
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.attention.is_raised()
    }

    /// Drops the dispatches that have not been submitted.
    pub fn abandon(&mut self) {
        self.steps.clear();
        self.parameters.clear();
    }

    /// Lets go of the buffers that were bound.
    pub fn forget_buffers(&mut self) {
        self.groups.clear();
    }
}

impl Bound {
    fn entry(&self) -> wgpu::BindGroupEntry<'_> {
        let size = wgpu::BufferSize::new(self.bytes.end - self.bytes.start);
        let binding = wgpu::BufferBinding { buffer: &self.buffer, offset: self.bytes.start, size };
        wgpu::BindGroupEntry { binding: self.number, resource: wgpu::BindingResource::Buffer(binding) }
    }
}
