const testing = @import("std").testing;
const books = @import("ledger.zig");

test "a statement has commas and two decimals" {
    var bank: books.Ledger = .{};
    var line: [64]u8 = undefined;
    try testing.expectEqualStrings("#12: 0.00", try bank.statement(12, &line));
    try bank.deposit(12, 100_000_705);
    try testing.expectEqualStrings("#12: 1,000,007.05", try bank.statement(12, &line));
    try testing.expectError(error.UnknownAccount, bank.statement(16, &line));
}
