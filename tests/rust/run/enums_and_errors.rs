//! Secret enums are matched, and `?` returns early on a secret.
// args: +50 -20 -99 x1 +y
// expect: 0 0 1 2 3 30

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

enum Order {
    Deposit(u32),
    Withdraw(u32),
}

enum Refusal {
    Overdrawn = 1,
    Unknown,
    NotANumber,
}

fn parse(text: &str) -> Result<Order, Refusal> {
    let (sign, digits) = text.split_at_checked(1).ok_or(Refusal::Unknown)?;
    let amount = digits.parse().or(Err(Refusal::NotANumber))?;
    match sign {
        "+" => Ok(Order::Deposit(amount)),
        "-" => Ok(Order::Withdraw(amount)),
        _ => Err(Refusal::Unknown),
    }
}

fn apply(balance: &mut u32, text: &str) -> Result<(), Refusal> {
    *balance = match parse(text)? {
        Order::Deposit(amount) => *balance + amount,
        Order::Withdraw(amount) => balance.checked_sub(amount).ok_or(Refusal::Overdrawn)?,
    };
    Ok(())
}

fn main() {
    let mut balance = Secret::<u32, Vault>::new(0);
    for word in std::env::args().skip(1) {
        let text = Secret::<_, Vault>::new(classify(word));
        let code = apply(&mut balance, &text).map_or_else(|refusal| refusal as u8, |()| 0);
        print!("{} ", declassify(code));
    }
    println!("{}", declassify(*balance));
}
