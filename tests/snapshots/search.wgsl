struct Parameters {
    zero: i64, groups: u64, width: u64,
    blocks0: u64, shift0: u64, bits0: u64,
    u0: i64,
    u1: i64,
    u2: i64,
    u3: i64,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read_write> results: array<atomic<u64>>;
@group(0) @binding(2) var<storage, read_write> rows: array<u64>;
@group(0) @binding(4) var<storage, read> b0: array<u32>;

var<private> ok = true;
var<private> as_guessed = true;
var<private> fuel = 16777216i;
var<private> out0: i64;
var<private> out1: i64;
var<workgroup> latest1: atomic<u32>;
var<private> out2: i64;
var<private> out3: i64;
var<private> out4: i64;
var<workgroup> parts0: array<i64, 256>;

fn work(group: u32, local: u32) {
    var rest = u32(p.groups) - 1u - group;
    let block0 = rest;
    let near0 = extractBits(local, u32(p.shift0), u32(p.bits0));
    let x0_0 = i64(u64((block0 << u32(p.bits0)) + near0));
    let n0 = 0li;
    let n1 = 1li;
    let n16 = 16li;
    var next4: i64;
    var v4: i64;
    var v5: bool;
    var go0 = false;
    var go1 = false;
    let v0 = x0_0 < p.u0;
    if v0 {
        let v1 = p.u1 + x0_0;
        let v2 = x0_0 + n1;
        let v3 = i64(u64(extractBits(u32(b0[(u32(p.u2) + u32(v1)) / 4u]), (u32(p.u2) + u32(v1)) % 4u * 8u, 8u)));
        next4 = v3;
        loop {
            v4 = next4;
            v5 = n1 < v4;
            if v5 {
                let v6 = v4 == n16;
                if v6 {
                    go0 = true;
                    break;
                } else {
                    let v7 = v4 >> u32(n1 & 63li);
                    let v8 = v4 & n1;
                    let v9 = v7 ^ v8;
                    fuel -= i32(n1); if (fuel < 0) | !ok { return; }
                    next4 = v9;
                    continue;
                }
            } else {
                go1 = true;
                break;
            }
        }
        if go0 {
            go0 = false;
        }
        if go1 {
            go1 = false;
        }
        let v10 = add_overflows(n0, v4);
        let v11 = !v10;
        ok &= v11;
        if v5 {
            rows[(u32(p.u3) + u32(x0_0))] = u64(v3);
            let v12 = p.u0 + x0_0;
            rows[(u32(p.u3) + u32(v12))] = u64(n1);
        } else {
        }
        out0 = v4;
        out1 = v2;
        out2 = n1;
        out3 = v3;
        out4 = v4;
        return;
    } else {
        return;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) count: vec3<u32>,
        @builtin(local_invocation_index) local: u32) {
    let group = id.y * count.x + id.x;
    if local == 0u { atomicStore(&latest1, 0u); }
    workgroupBarrier();
    out0 = i64((0lu ^ u64(p.zero)));
    if group < u32(p.groups) && local < u32(p.width) && atomicLoad(&results[0]) == 0lu { work(group, local); }
    var turns = 0li;
    loop {
        if turns >= p.zero + 2li { break; }
        turns += 1li;
    }
    atomicMax(&latest1, u32(out1));
    parts0[local] = out0;
    workgroupBarrier();
    if u32(out1) == atomicLoad(&latest1) && atomicLoad(&results[1]) < u64(out1) {
        atomicMax(&results[1], u64(out1));
        keep_if_latest(2u, u64(out1), u64(out2));
        keep_if_latest(4u, u64(out1), u64(out3));
        keep_if_latest(6u, u64(out1), u64(out4));
    }
    if local < 64u {
        ok &= !add_overflows(out0, parts0[local + 64u]);
        out0 = out0 + parts0[local + 64u];
        ok &= !add_overflows(out0, parts0[local + 128u]);
        out0 = out0 + parts0[local + 128u];
        ok &= !add_overflows(out0, parts0[local + 192u]);
        out0 = out0 + parts0[local + 192u];
        parts0[local] = out0;
    }
    workgroupBarrier();
    if local < 16u {
        ok &= !add_overflows(out0, parts0[local + 16u]);
        out0 = out0 + parts0[local + 16u];
        ok &= !add_overflows(out0, parts0[local + 32u]);
        out0 = out0 + parts0[local + 32u];
        ok &= !add_overflows(out0, parts0[local + 48u]);
        out0 = out0 + parts0[local + 48u];
        parts0[local] = out0;
    }
    workgroupBarrier();
    if local < 4u {
        ok &= !add_overflows(out0, parts0[local + 4u]);
        out0 = out0 + parts0[local + 4u];
        ok &= !add_overflows(out0, parts0[local + 8u]);
        out0 = out0 + parts0[local + 8u];
        ok &= !add_overflows(out0, parts0[local + 12u]);
        out0 = out0 + parts0[local + 12u];
        parts0[local] = out0;
    }
    workgroupBarrier();
    if local < 1u {
        ok &= !add_overflows(out0, parts0[local + 1u]);
        out0 = out0 + parts0[local + 1u];
        ok &= !add_overflows(out0, parts0[local + 2u]);
        out0 = out0 + parts0[local + 2u];
        ok &= !add_overflows(out0, parts0[local + 3u]);
        out0 = out0 + parts0[local + 3u];
        parts0[local] = out0;
    }
    if local == 0u && group < u32(p.groups) { atomicStore(&results[8u + group * 1u], u64(out0)); }
    if !ok { atomicOr(&results[0], 1lu); }
    if fuel < 0 { atomicOr(&results[0], 4lu); }
    if !as_guessed { atomicOr(&results[0], 8lu); }
    if turns != p.zero + 2li { atomicOr(&results[0], 2lu); }
}

fn add_overflows(a: i64, b: i64) -> bool {
    return (((a + b) ^ a) & ((a + b) ^ b)) < 0li;
}

fn keep_if_latest(word: u32, stamp: u64, value: u64) {
    atomicMax(&results[word], (stamp << 32u) | (value >> 32u));
    atomicMax(&results[word + 1u], (stamp << 32u) | u64(u32(value)));
}
