const std = @import("std");

pub fn build(b: *std.Build) void {
    const module = b.createModule(.{ .root_source_file = b.path("visible_test.zig"), .target = b.graph.host });
    const tests = b.addTest(.{ .root_module = module });
    b.default_step.dependOn(&tests.step);
    b.step("test", "Run the tests").dependOn(&b.addRunArtifact(tests).step);
}
