//! The adapter and its device: makes buffers and pipelines, and turns whatever wgpu reports into a [`Fault`].

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pollster::block_on;
use wgpu::{BufferBindingType, BufferUsages, Features};

use super::Adapter;
use super::fault::Fault;
use super::shader::{self, Abilities};
use super::trial::Trial;

/// Bindings start at multiples of this, which Vulkan allows on every device.
pub const ALIGNMENT: u64 = 256;
/// The threads that keep a software adapter busy.
const FILLING_SOFTWARE: u64 = 256;
/// 1.2, as Vulkan packs it. An older driver would be handed shaders that it cannot read.
const OLDEST_VULKAN: u32 = 1 << 22 | 2 << 12;
pub const LOST: &str = "the device was lost";
const NEEDED: Features =
    Features::SHADER_INT64.union(Features::SHADER_INT64_ATOMIC_ALL_OPS).union(Features::PASSTHROUGH_SHADERS);

#[derive(Clone)]
pub struct Device {
    pub inner: wgpu::Device,
    pub queue: wgpu::Queue,
    pub adapter: Arc<Adapter>,
    pub trial: Trial,
    /// The first error that nothing was waiting for, and why the device is gone.
    error: Arc<OnceLock<Fault>>,
    loss: Arc<OnceLock<Arc<str>>>,
}

/// In bytes.
#[derive(Clone, Copy)]
pub struct Limits {
    pub binding: u64,
    pub buffer: u64,
}

pub struct Pipeline {
    pub inner: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

impl Device {
    /// The error is a reason for users.
    pub fn open(takes_software: bool, seems_hardware: bool) -> Result<Device, String> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = block_on(instance().request_adapter(&options)).map_err(|_| "no Vulkan adapter was found")?;
        let wgpu::AdapterInfo { name, device_type, .. } = adapter.get_info();
        let is_software = device_type == wgpu::DeviceType::Cpu && !seems_hardware;
        if is_software && !takes_software {
            return Err(format!("the only adapter, {name}, is software"));
        }
        if !adapter.features().contains(NEEDED) {
            return Err(format!("{name} lacks 64-bit integers or their atomics"));
        }
        if vulkan_version(&adapter) < OLDEST_VULKAN {
            return Err(format!("the driver of {name} lacks Vulkan 1.2"));
        }
        let descriptor = wgpu::DeviceDescriptor {
            required_features: NEEDED | adapter.features() & Features::SHADER_F64,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (inner, queue) = block_on(adapter.request_device(&descriptor))
            .map_err(|error| format!("{name} could not be opened: {error}"))?;

        let adapter = Arc::new(Adapter { name, is_software });
        let (trial, error, loss) = Default::default();
        let device = Device { inner, queue, adapter, trial, error, loss };
        let (error, loss) = (Arc::clone(&device.error), Arc::clone(&device.loss));
        device.inner.on_uncaptured_error(Arc::new(move |it| _ = error.set(fault_of(&it))));
        device.inner.set_device_lost_callback(move |_, _| _ = loss.set(LOST.into()));
        Ok(device)
    }

    pub fn limits(&self) -> Limits {
        let aligned = |most: u64, trial: Option<u64>| most.min(trial.unwrap_or(u64::MAX)) / ALIGNMENT * ALIGNMENT;
        let limits = self.inner.limits();
        let buffer = aligned(limits.max_buffer_size, self.trial.buffer);
        Limits { binding: aligned(limits.max_storage_buffer_binding_size.min(buffer), self.trial.binding), buffer }
    }

    /// Before any probe.
    pub fn abilities(&self) -> Abilities {
        let is_software = self.inner.adapter_info().device_type == wgpu::DeviceType::Cpu;
        Abilities {
            cuts_loops: is_software,
            // Those for rows and heads are bound even where they are not used.
            most_bindings: self.inner.limits().max_storage_buffers_per_shader_stage.saturating_sub(2),
            most_bytes: self.limits().binding,
            most_shared: self.inner.limits().max_compute_workgroup_storage_size,
            threads: if is_software { FILLING_SOFTWARE } else { Abilities::BEST.threads },
            ..Abilities::BEST
        }
    }

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer, Fault> {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        self.scoped(|| self.inner.create_buffer(&descriptor))
    }

    /// One that shaders use. It starts as zeros.
    pub fn storage(&self, size: u64) -> Result<wgpu::Buffer, Fault> {
        self.buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
    }

    /// Binding 0 is the parameters. `storage` says of each later one whether it may be written.
    ///
    /// No number may be skipped, even if the shader has no use for it: wgpu would close the gap in the layout alone.
    pub fn pipeline(&self, wgsl: &str, storage: &[bool]) -> Result<Pipeline, Fault> {
        let spirv = shader::translate(wgsl).map_err(Fault::Bug)?;
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None },
            count: None,
        };
        let storage =
            (1..).zip(storage).map(|(it, writes)| entry(it, BufferBindingType::Storage { read_only: !writes }));
        let entries: Vec<_> = [entry(0, BufferBindingType::Uniform)].into_iter().chain(storage).collect();
        // Only Metal reads the size from here.
        let main = [wgpu::PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (0, 0, 0) }];
        let module = wgpu::ShaderModuleDescriptorPassthrough {
            entry_points: Cow::Borrowed(&main),
            spirv: Some(spirv.into()),
            ..Default::default()
        };
        self.scoped(|| {
            let device = &self.inner;
            let layout =
                device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
            let layouts = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
            let inner = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&device.create_pipeline_layout(&layouts)),
                // SAFETY: naga has validated the shader, and the patch only restricts its arithmetic.
                module: &unsafe { device.create_shader_module_passthrough(module) },
                entry_point: Some("main"),
                compilation_options: Default::default(),
                cache: None,
            });
            Pipeline { inner, layout }
        })
    }

    /// Gives whether all that was submitted has ended within that time.
    pub fn wait(&self, timeout: Duration) -> Result<bool, Fault> {
        self.ensure_alive()?;
        // wgpu's own `poll` panics if the device is lost.
        let core = self.inner.as_core().expect("a native device");
        let has_ended = match core.poll(wgpu::wgt::PollType::Wait { submission_index: None, timeout: Some(timeout) }) {
            Ok(_) => true,
            Err(error) if matches!(error.to_poll_error(), Some(wgpu::PollError::Timeout)) => false,
            Err(_) => return Err(self.give_up(LOST)),
        };
        self.ensure_alive()?;
        // After such an error, nothing is known of which commands have run.
        self.error.get().map_or(Ok(has_ended), |fault| {
            self.give_up(&fault.to_string());
            Err(fault.clone())
        })
    }

    /// Nothing more will be asked of it.
    pub fn give_up(&self, reason: &str) -> Fault {
        Fault::Gone(Arc::clone(self.loss.get_or_init(|| reason.into())))
    }

    pub fn loss(&self) -> Option<&Arc<str>> {
        self.loss.get()
    }

    fn ensure_alive(&self) -> Result<(), Fault> {
        self.loss().map_or(Ok(()), |reason| Err(Fault::Gone(Arc::clone(reason))))
    }

    /// Keeps the errors of `make` from counting against the device.
    fn scoped<T>(&self, make: impl FnOnce() -> T) -> Result<T, Fault> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.inner.push_error_scope(filter));
        let made = make();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        self.ensure_alive()?;
        errors.first().map_or(Ok(made), |error| Err(fault_of(error)))
    }
}

/// Vulkan without windows. With them, Mesa calls the display's server, and complains on stderr if there is none.
fn instance() -> wgpu::Instance {
    use wgpu::hal::vulkan::{Api, CreateInstanceCallbackArgs, Instance};
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let mut builder = wgpu::wgc::instance::InstanceBuilder::new("pyp", descriptor, None);
    builder.try_add_custom_hal(Api, |descriptor| {
        let windows = [c"VK_KHR_wayland_surface", c"VK_KHR_xcb_surface", c"VK_KHR_xlib_surface"];
        let edit =
            move |args: CreateInstanceCallbackArgs<'_, '_, '_>| args.extensions.retain(|it| !windows.contains(it));
        // SAFETY: wgpu itself leaves these out where a driver lacks them, and looks for them only to make a surface.
        unsafe { Instance::init_with_callback(descriptor, Some(Box::new(edit))) }
    });
    wgpu::Instance::from_core(builder.build())
}

fn vulkan_version(adapter: &wgpu::Adapter) -> u32 {
    // SAFETY: the adapter is only read.
    let raw = unsafe { adapter.as_hal::<wgpu::hal::vulkan::Api>() };
    raw.map_or(0, |raw| raw.physical_device_capabilities().properties().api_version)
}

fn fault_of(error: &wgpu::Error) -> Fault {
    match error {
        wgpu::Error::OutOfMemory { .. } => Fault::Memory,
        wgpu::Error::Internal { description, .. } => Fault::Gone(format!("the driver failed: {description}").into()),
        wgpu::Error::Validation { description, .. } => Fault::Bug(description.clone()),
    }
}
