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
    u8: i64,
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
    let x1_0 = i64(u64(((block1 * 2u + 0u) << u32(p.bits1)) + near1));
    let x1_1 = i64(u64(((block1 * 2u + 1u) << u32(p.bits1)) + near1));
    let block0 = rest;
    let near0 = extractBits(local, u32(p.shift0), u32(p.bits0));
    let x0_0 = i64(u64(((block0 * 2u + 0u) << u32(p.bits0)) + near0));
    let x0_1 = i64(u64(((block0 * 2u + 1u) << u32(p.bits0)) + near0));
    let n0 = 0li;
    let n1 = 1li;
    let n64 = 64li;
    var next29: i64;
    var next30: f64;
    var v30: f64;
    var next31: f64;
    var v31: f64;
    var next32: f64;
    var v32: f64;
    var next33: f64;
    var v33: f64;
    let v0 = x0_0 < p.u0;
    let v1 = x0_1 < p.u0;
    let v2 = x1_0 < p.u1;
    let v3 = x1_1 < p.u1;
    let v4 = v0 & v2;
    let v5 = v0 & v3;
    let v6 = v1 & v2;
    let v7 = v1 & v3;
    let v8 = v4 | v5;
    let v9 = v8 | v6;
    let v10 = v9 | v7;
    if v10 {
        let v11 = p.u2 + x0_0;
        let v12 = p.u2 + x0_1;
        let v13 = v11 * p.u3;
        let v14 = v12 * p.u3;
        let v15 = p.u4 + v13;
        let v16 = p.u4 + v14;
        let v17 = v11 * p.u5;
        let v18 = v12 * p.u5;
        let v19 = p.u6 + v17;
        let v20 = p.u6 + v18;
        let v21 = v15 + x1_0;
        let v22 = v15 + x1_1;
        let v23 = v16 + x1_0;
        let v24 = v16 + x1_1;
        let v25 = b1[(u32(p.u7) + u32(v21))];
        let v26 = b1[(u32(p.u7) + u32(v22))];
        let v27 = b1[(u32(p.u7) + u32(v23))];
        let v28 = b1[(u32(p.u7) + u32(v24))];
        next29 = n0;
        next30 = v25;
        next31 = v26;
        next32 = v27;
        next33 = v28;
        loop {
            let v29 = next29;
            v30 = next30;
            v31 = next31;
            v32 = next32;
            v33 = next33;
            let v34 = v29 < n64;
            if v34 {
                let v35 = v29 + n1;
                let v36 = v19 + v29;
                let v37 = v20 + v29;
                let v38 = b0[(u32(p.u8) + u32(v36))];
                let v39 = b0[(u32(p.u8) + u32(v37))];
                let v40 = v29 * p.u5;
                let v41 = p.u6 + v40;
                let v42 = v41 + x1_0;
                let v43 = v41 + x1_1;
                let v44 = b0[(u32(p.u8) + u32(v42))];
                let v45 = b0[(u32(p.u8) + u32(v43))];
                let v46 = v38 * v44;
                let v47 = v38 * v45;
                let v48 = v39 * v44;
                let v49 = v39 * v45;
                let v50 = v30 + v46;
                let v51 = v31 + v47;
                let v52 = v32 + v48;
                let v53 = v33 + v49;
                next29 = v35;
                next30 = v50;
                next31 = v51;
                next32 = v52;
                next33 = v53;
                continue;
            } else {
                break;
            }
        }
        let v54 = is_finite(v30);
        let v55 = is_finite(v31);
        let v56 = is_finite(v32);
        let v57 = is_finite(v33);
        let v58 = !v4;
        let v59 = v54 | v58;
        ok &= v59;
        let v60 = !v5;
        let v61 = v55 | v60;
        ok &= v61;
        let v62 = !v6;
        let v63 = v56 | v62;
        ok &= v63;
        let v64 = !v7;
        let v65 = v57 | v64;
        ok &= v65;
        let v66 = v30 == v30;
        let v67 = v31 == v31;
        let v68 = v32 == v32;
        let v69 = v33 == v33;
        let v70 = v66 | v58;
        ok &= v70;
        let v71 = v67 | v60;
        ok &= v71;
        let v72 = v68 | v62;
        ok &= v72;
        let v73 = v69 | v64;
        ok &= v73;
        if v4 { b1[(u32(p.u7) + u32(v21))] = v30; }
        if v5 { b1[(u32(p.u7) + u32(v22))] = v31; }
        if v6 { b1[(u32(p.u7) + u32(v23))] = v32; }
        if v7 { b1[(u32(p.u7) + u32(v24))] = v33; }
        return;
    } else {
        return;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) count: vec3<u32>,
        @builtin(local_invocation_index) local: u32) {
    let group = id.y * count.x + id.x;
    if group < u32(p.groups) && local < u32(p.width) && atomicLoad(&results[0]) == 0lu { work(group, local); }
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
