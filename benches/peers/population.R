# Fits a population model by nlmixr2's FOCEi, with standard errors: Rscript population.R MODEL DATA
# Prints the CPU seconds without compiling, and the estimates under fitbook's names.
suppressMessages(library(nlmixr2est))
rxode2::setRxThreads(1)
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2])

theophylline <- function() {
  ini({
    ka_pop <- log(1); CL_pop <- log(0.05); V_pop <- log(0.5)
    omega_ka ~ 0.09; omega_CL ~ 0.09; omega_V ~ 0.09
    noise <- 0.5
  })
  model({
    ka <- exp(ka_pop + omega_ka); CL <- exp(CL_pop + omega_CL); V <- exp(V_pop + omega_V)
    d/dt(gut) <- -ka * gut
    d/dt(body) <- ka * gut - CL / V * body
    level <- body / V
    level ~ add(noise)
  })
}

saturable <- function() {
  ini({
    Vmax_pop <- log(1100); Km_pop <- log(400); V_pop <- log(55); Q_pop <- log(4.5); Vt_pop <- log(55)
    omega_Vmax ~ 0.16; omega_Km ~ 0.16; omega_V ~ 0.16; omega_Q ~ 0.16; omega_Vt ~ 0.16
    noise <- 0.3
  })
  model({
    Vmax <- exp(Vmax_pop + omega_Vmax); Km <- exp(Km_pop + omega_Km); V <- exp(V_pop + omega_V)
    Q <- exp(Q_pop + omega_Q); Vt <- exp(Vt_pop + omega_Vt)
    level <- central / V
    d/dt(central) <- Q * (tissue / Vt - level) - Vmax * level / (Km + level)
    d/dt(tissue) <- Q * (level - tissue / Vt)
    level ~ lnorm(noise)
  })
}

if (arguments[1] == "theophylline") {
  samples <- with(data, data.frame(ID = Subject, TIME = Time, DV = conc, AMT = 0, EVID = 0, CMT = 2))
  doses <- with(data[!duplicated(data$Subject), ], data.frame(ID = Subject, TIME = 0, DV = 0, AMT = Dose, EVID = 1, CMT = 1))
  data <- rbind(doses, samples)
  data <- data[order(data$ID, data$TIME), ]
}

fit_by <- function(...) {
  control <- foceiControl(print = 0, calcTables = FALSE, ...)
  suppressMessages(suppressWarnings(nlmixr2(get(arguments[1]), data, "focei", control)))
}
cpu <- function(work) sum(system.time(work)[c("user.self", "sys.self")])
# A first call without a search compiles the model. A second shows what setting up costs, which is taken off.
invisible(fit_by(maxOuterIterations = 0, covMethod = ""))
setup <- cpu(fit_by(maxOuterIterations = 0, covMethod = ""))
seconds <- cpu(fit <- fit_by()) - setup
typical <- fit$theta[names(fit$theta) != "noise"]
values <- c(exp(typical), sqrt(diag(fit$omega)), fit$theta["noise"])
cat(sprintf("result %s %.10g\n", c("seconds", names(values)), c(seconds, values)), sep = "")
