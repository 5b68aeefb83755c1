const std = @import("std");

pub const Error = error{ InvalidAmount, UnknownAccount, InsufficientFunds, Overflow };

fn writeThousands(writer: *std.Io.Writer, units: u64) std.Io.Writer.Error!void {
    if (units < 1000) return writer.print("{d}", .{units});
    try writeThousands(writer, units / 1000);
    try writer.print(",{d:0>3}", .{units % 1000});
}

pub const Ledger = struct {
    balances: [16]i64 = @splat(0),

    pub fn deposit(self: *Ledger, account: usize, amount: i64) Error!void {
        if (amount <= 0) return error.InvalidAmount;
        if (account >= self.balances.len) return error.UnknownAccount;
        self.balances[account] = try std.math.add(i64, self.balances[account], amount);
    }

    pub fn transfer(self: *Ledger, from: usize, to: usize, amount: i64) Error!void {
        if (amount <= 0) return error.InvalidAmount;
        if (@max(from, to) >= self.balances.len) return error.UnknownAccount;
        if (self.balances[from] < amount) return error.InsufficientFunds;
        self.balances[from] -= amount;
        try self.deposit(to, amount);
    }

    /// The buffer is large enough for any balance.
    pub fn statement(self: *const Ledger, account: usize, buffer: *[64]u8) Error![]const u8 {
        if (account >= self.balances.len) return error.UnknownAccount;
        const cents = @abs(self.balances[account]);
        var writer: std.Io.Writer = .fixed(buffer);
        writer.print("#{d}: ", .{account}) catch unreachable;
        writeThousands(&writer, cents / 100) catch unreachable;
        writer.print(".{d:0>2}", .{cents % 100}) catch unreachable;
        return writer.buffered();
    }
};
