pub const Error = error{ InvalidAmount, UnknownAccount, InsufficientFunds, Overflow };

pub const Ledger = struct {
    balances: [16]i64 = @splat(0),

    pub fn deposit(self: *Ledger, account: usize, amount: i64) Error!void {
        _ = .{ self, account, amount };
    }

    pub fn transfer(self: *Ledger, from: usize, to: usize, amount: i64) Error!void {
        _ = .{ self, from, to, amount };
    }

    /// The buffer is large enough for any balance.
    pub fn statement(self: *const Ledger, account: usize, buffer: *[64]u8) Error![]const u8 {
        _ = .{ self, account };
        return buffer[0..0];
    }
};
