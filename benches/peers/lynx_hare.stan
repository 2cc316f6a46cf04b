// Lotka and Volterra's predator and prey, with lognormal noise. The first row is at time 0.
functions {
  vector rates(real t, vector x, real alpha, real beta, real gamma, real delta) {
    return [(alpha - beta * x[2]) * x[1], (delta * x[1] - gamma) * x[2]]';
  }
}
data {
  int n;
  array[n] real t, hares, lynxes;
}
parameters {
  real<lower=0> alpha, beta, gamma, delta, u0, v0, su, sv;
}
model {
  array[n] vector[2] x;
  x[1] = [u0, v0]';
  x[2:n] = ode_rk45(rates, x[1], t[1], t[2:n], alpha, beta, gamma, delta);
  [alpha, gamma] ~ normal(1, 0.5);
  [beta, delta] ~ normal(0.05, 0.05);
  [u0, v0] ~ lognormal(log(10), 1);
  [su, sv] ~ lognormal(-1, 1);
  hares ~ lognormal(log(x[:, 1]), su);
  lynxes ~ lognormal(log(x[:, 2]), sv);
}
