//! The code that was generated for a loop or a function, as text.

use std::fmt::Write;
use std::sync::Arc;

use pyp_backends::KernelStats;
use pyp_lifter::Region;

/// Generated code. Its form may change in any release.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Listing {
    /// What it is, and in which language.
    pub title: &'static str,
    /// Shared by all the loops that are in it.
    pub text: Arc<str>,
}

/// The listings of a compiled region, which are written once for all its loops.
pub struct Listings {
    region: Listing,
    kernels: Vec<Vec<Listing>>,
}

impl Listings {
    pub fn new(region: &Region, kernels: &[&KernelStats]) -> Self {
        let mut text = region.func.to_string();
        for (index, helper) in region.helpers.iter().enumerate() {
            let _ = write!(text, "\nhelper {index}:\n{}", helper.body);
        }
        let of_kernel = |stats: &&KernelStats| {
            let ir =
                stats.code.as_ref().map(|code| Listing { title: "IR of the kernel", text: code.to_string().into() });
            let shader = stats.gpu.wgsl.clone().map(|text| Listing { title: "WGSL of the shader", text });
            shader.into_iter().chain(ir).collect()
        };
        let region = Listing { title: "IR of the compiled region", text: text.into() };
        Self { region, kernels: kernels.iter().map(of_kernel).collect() }
    }

    /// Those of the kernel that ran a loop, if one did, and then the region's.
    pub fn of(&self, kernel: Option<usize>) -> Vec<Listing> {
        kernel.iter().flat_map(|&kernel| &self.kernels[kernel]).chain([&self.region]).cloned().collect()
    }
}
