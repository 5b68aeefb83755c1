const std = @import("std");
const Ledger = @import("ledger.zig").Ledger;

test "a transfer moves money" {
    var ledger: Ledger = .{};
    try ledger.deposit(0, 500);
    try ledger.transfer(0, 1, 200);
    try std.testing.expectEqualSlices(i64, &.{ 300, 200 }, ledger.balances[0..2]);
}
