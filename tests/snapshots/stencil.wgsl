enable wgpu_f64;

struct Parameters {
    zero: i64, groups: u64, width: u64,
    blocks0: u64, shift0: u64, bits0: u64,
    blocks1: u64, shift1: u64, bits1: u64,
    u0: i64,
    u1: i64,
    u2: i64,
    u3: i64,
    u4: i64,
    u5: i64,
    u6: i64,
    u7: i64,
    u8: f64, // 0.5
    u9: i64,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read_write> results: array<atomic<u64>>;
@group(0) @binding(4) var<storage, read> b0: array<f64>;
@group(0) @binding(5) var<storage, read_write> b1: array<f64>;

var<private> ok = true;
var<private> as_guessed = true;
var<private> fuel = 16777216i;

fn work(group: u32, local: u32) {
    var rest = u32(p.groups) - 1u - group;
    let block1 = rest % u32(p.blocks1);
    rest /= u32(p.blocks1);
    let near1 = extractBits(local, u32(p.shift1), u32(p.bits1));
    let x1_0 = i64(u64((block1 << u32(p.bits1)) + near1));
    let block0 = rest;
    let near0 = extractBits(local, u32(p.shift0), u32(p.bits0));
    let x0_0 = i64(u64((block0 << u32(p.bits0)) + near0));
    let n1 = 1li;
    let v0 = x0_0 < p.u0;
    let v1 = x1_0 < p.u1;
    let v2 = v0 & v1;
    if v2 {
        let v3 = p.u2 + x0_0;
        let v4 = v3 - n1;
        let v5 = v4 * p.u3;
        let v6 = p.u4 + v5;
        let v7 = v3 * p.u3;
        let v8 = p.u4 + v7;
        let v9 = v3 * p.u5;
        let v10 = p.u6 + v9;
        let v11 = v6 + x1_0;
        let v12 = b0[(u32(p.u7) + u32(v11))];
        let v13 = v8 + x1_0;
        let v14 = b0[(u32(p.u7) + u32(v13))];
        let v15 = v12 + v14;
        let v16 = p.u8 * v15;
        let v17 = is_finite(v16);
        ok &= v17;
        let v18 = v10 + x1_0;
        let v19 = v16 == v16;
        ok &= v19;
        b1[(u32(p.u9) + u32(v18))] = v16;
        return;
    } else {
        return;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) count: vec3<u32>,
        @builtin(local_invocation_index) local: u32) {
    let group = id.y * count.x + id.x;
    if group < u32(p.groups) && local < u32(p.width) { work(group, local); }
    var turns = 0li;
    loop {
        if turns >= p.zero + 2li { break; }
        turns += 1li;
    }
    if !ok { atomicOr(&results[0], 1lu); }
    if fuel < 0 { atomicOr(&results[0], 4lu); }
    if !as_guessed { atomicOr(&results[0], 8lu); }
    if turns != p.zero + 2li { atomicOr(&results[0], 2lu); }
}

fn is_finite(x: f64) -> bool {
    return (u32(bitcast<u64>(x) >> 32u) & 0x7ff00000u) != 0x7ff00000u;
}
