let () = Churn.pairs 500_000_000
