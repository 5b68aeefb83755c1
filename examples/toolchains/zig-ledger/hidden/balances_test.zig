const testing = @import("std").testing;
const books = @import("ledger.zig");

const most = @import("std").math.maxInt(i64);

test "money is neither made nor lost" {
    var bank: books.Ledger = .{};
    try bank.deposit(15, 70);
    try bank.transfer(15, 15, 70);
    try bank.transfer(15, 14, 70);
    try testing.expectEqualSlices(i64, &.{ 70, 0 }, bank.balances[14..]);
}

test "what fails changes nothing" {
    var bank: books.Ledger = .{};
    try bank.deposit(0, 10);
    try bank.deposit(1, most);
    try testing.expectError(error.InvalidAmount, bank.transfer(0, 2, -1));
    try testing.expectError(error.InvalidAmount, bank.deposit(0, 0));
    try testing.expectError(error.UnknownAccount, bank.transfer(0, 16, 1));
    try testing.expectError(error.InsufficientFunds, bank.transfer(0, 2, 11));
    try testing.expectError(error.Overflow, bank.transfer(0, 1, 1));
    try bank.transfer(1, 1, 5);
    try testing.expectEqualSlices(i64, &.{ 10, most, 0 }, bank.balances[0..3]);
}
