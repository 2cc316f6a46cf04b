//! Machine code for a tape, from Cranelift.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use cranelift_codegen::CodegenError;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F64, I32};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Type, Value};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use super::Tape;
use super::tape::Operation;
use crate::model::{Binary, Unary};

type Entry = unsafe extern "C" fn(*const f64, *mut f64);

static HAS_FALLEN_BACK: AtomicBool = AtomicBool::new(false);
static IS_ANNOUNCED: AtomicBool = AtomicBool::new(false);

/// What to tell the user, once, after the first kernel that could not be compiled.
pub fn take_fallback_notice() -> Option<&'static str> {
    (HAS_FALLEN_BACK.load(Ordering::Relaxed) && !IS_ANNOUNCED.swap(true, Ordering::Relaxed)).then_some(
        "machine code cannot be run on this host, so rates are interpreted: the results are the same, but slower",
    )
}

/// A tape that reads no input curve, compiled when first run. Where the host refuses executable memory
/// the plain evaluator takes over, with the same results.
pub struct Kernel {
    tape: Tape,
    /// How many given values it reads.
    reads: usize,
    code: OnceLock<Option<Code>>,
}

struct Code {
    entry: Entry,
    /// Owns the memory behind `entry`. It is touched only to free that, and the lock only makes it shareable.
    module: Mutex<Option<JITModule>>,
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().ok().and_then(Option::take) {
            // SAFETY: `entry` is the only pointer into the module, and it goes with `self`.
            unsafe { module.free_memory() }
        }
    }
}

impl Kernel {
    pub fn new(tape: Tape) -> Kernel {
        let loaded = |step: &(Operation, u32)| if let Operation::Load(index) = step.0 { index as usize + 1 } else { 0 };
        Kernel { reads: tape.steps.iter().map(loaded).max().unwrap_or(0), tape, code: OnceLock::new() }
    }

    pub fn tape(&self) -> &Tape {
        &self.tape
    }

    fn code(&self) -> Option<&Code> {
        let attempt = || {
            let code = compile(&self.tape);
            HAS_FALLEN_BACK.fetch_or(code.is_none(), Ordering::Relaxed);
            code
        };
        self.code.get_or_init(attempt).as_ref()
    }

    /// Evaluates at one point, and returns the outputs in the front of `scratch`.
    #[inline]
    pub fn run<'s>(&self, given: &[f64], scratch: &'s mut Vec<f64>) -> &'s [f64] {
        let Some(code) = self.code() else { return self.tape.run(given, &[], scratch) };
        if scratch.len() < self.tape.outputs() {
            scratch.resize(self.tape.outputs(), 0.0);
        }
        let (given, results) = (&given[..self.reads], &mut scratch[..self.tape.outputs()]);
        // SAFETY: the code reads and writes just these two slices.
        unsafe { (code.entry)(given.as_ptr(), results.as_mut_ptr()) };
        results
    }
}

fn compile(tape: &Tape) -> Option<Code> {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    for (flag, value) in [("is_pic", "false"), ("use_colocated_libcalls", "false"), ("enable_verifier", verifies)] {
        flags.set(flag, value).ok()?;
    }
    let machine = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    let mut module = JITModule::new(JITBuilder::with_isa(machine, default_libcall_names()));
    let pointer = module.target_config().pointer_type();
    let mut context = module.make_context();
    context.func.signature.params.extend([AbiParam::new(pointer); 2]);
    let signature = context.func.signature.clone();
    let mut shared = FunctionBuilderContext::new();
    let mut emitter = Emitter { builder: FunctionBuilder::new(&mut context.func, &mut shared), pointer };
    emitter.function(tape)?;
    emitter.builder.finalize(module.target_config());

    let id = module.declare_anonymous_function(&signature).ok()?;
    let defined = module.define_function(id, &mut context);
    debug_assert!(!matches!(defined, Err(ModuleError::Compilation(CodegenError::Verifier(_)))), "{defined:?}");
    defined.ok()?;
    module.finalize_definitions().ok()?;
    // SAFETY: the function was declared above with two pointers and the host's C calling convention.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
    Some(Code { entry, module: Mutex::new(Some(module)) })
}

extern "C" fn call_exp(x: f64) -> f64 {
    Unary::Exp.apply(x)
}

extern "C" fn call_power(base: f64, exponent: f64) -> f64 {
    Binary::Power.apply(base, exponent)
}

extern "C" fn call_unary(x: f64, operator: Unary) -> f64 {
    operator.apply(x)
}

/// What a register of the tape stands for while its code is written.
#[derive(Clone, Copy)]
enum Held {
    Given(u32),
    Number(f64),
    Computed(Value),
}

struct Emitter<'a> {
    builder: FunctionBuilder<'a>,
    pointer: Type,
}

impl Emitter<'_> {
    fn function(&mut self, tape: &Tape) -> Option<()> {
        let block = self.builder.create_block();
        self.builder.append_block_params_for_function_params(block);
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
        let &[given, results] = self.builder.block_params(block) else { return None };

        // A result is stored as soon as it exists, and a given value or number is fetched anew for each
        // use. Both keep few values alive, which is what the time to compile depends on.
        let mut last_writer = vec![0; tape.registers];
        tape.steps.iter().enumerate().for_each(|(position, step)| last_writer[step.1 as usize] = position);
        let mut stores = vec![Vec::new(); tape.steps.len()];
        tape.outputs.iter().enumerate().for_each(|(index, &output)| stores[last_writer[output as usize]].push(index));

        let fetch = |emitter: &mut Self, held: Held| match held {
            Held::Given(index) => emitter.builder.ins().load(F64, MemFlagsData::trusted(), given, 8 * index as i32),
            Held::Number(number) => emitter.builder.ins().f64const(number),
            Held::Computed(value) => value,
        };
        let mut registers = vec![Held::Number(0.0); tape.registers];
        for (&(operation, target), stores) in tape.steps.iter().zip(stores) {
            let mut of = |register: u32| fetch(self, registers[register as usize]);
            let held = match operation {
                Operation::Load(index) => Held::Given(index),
                Operation::Number(number) => Held::Number(number),
                Operation::Unary(operator, a) => {
                    let a = of(a);
                    Held::Computed(self.unary(operator, a))
                }
                Operation::Binary(operator, a, b) => {
                    let (a, b) = (of(a), of(b));
                    Held::Computed(self.binary(operator, a, b))
                }
                Operation::If(test, then, otherwise) => {
                    let [test, then, otherwise] = [test, then, otherwise].map(of);
                    let holds = self.is_true(test);
                    Held::Computed(self.builder.ins().select(holds, then, otherwise))
                }
                Operation::Piece(..) => return None,
            };
            registers[target as usize] = held;
            for index in stores {
                let value = fetch(self, held);
                self.builder.ins().store(MemFlagsData::trusted(), value, results, 8 * index as i32);
            }
        }
        self.builder.ins().return_(&[]);
        Some(())
    }

    fn unary(&mut self, operator: Unary, x: Value) -> Value {
        match operator {
            Unary::Negate => self.builder.ins().fneg(x),
            Unary::Sqrt => self.builder.ins().sqrt(x),
            Unary::Abs => self.builder.ins().fabs(x),
            Unary::Not => {
                let zero = self.builder.ins().f64const(0.0);
                self.binary(Binary::Equal, x, zero)
            }
            Unary::Exp => self.call(call_exp as *const (), &[x]),
            _ => {
                let operator = self.builder.ins().iconst(I32, operator as i64);
                self.call(call_unary as *const (), &[x, operator])
            }
        }
    }

    fn binary(&mut self, operator: Binary, a: Value, b: Value) -> Value {
        let instruction = self.builder.ins();
        let holds = match operator {
            Binary::Add => return instruction.fadd(a, b),
            Binary::Subtract => return instruction.fsub(a, b),
            Binary::Multiply => return instruction.fmul(a, b),
            Binary::Divide => return instruction.fdiv(a, b),
            Binary::Min => return instruction.fmin(a, b),
            Binary::Max => return instruction.fmax(a, b),
            Binary::Power => return self.call(call_power as *const (), &[a, b]),
            Binary::Chain => {
                let (product, zero) = (instruction.fmul(a, b), self.builder.ins().f64const(0.0));
                let undefined = self.builder.ins().fcmp(FloatCC::Unordered, product, product);
                return self.builder.ins().select(undefined, zero, product);
            }
            Binary::Less => instruction.fcmp(FloatCC::LessThan, a, b),
            Binary::LessOrEqual => instruction.fcmp(FloatCC::LessThanOrEqual, a, b),
            Binary::Greater => instruction.fcmp(FloatCC::GreaterThan, a, b),
            Binary::GreaterOrEqual => instruction.fcmp(FloatCC::GreaterThanOrEqual, a, b),
            Binary::Equal => instruction.fcmp(FloatCC::Equal, a, b),
            Binary::NotEqual => instruction.fcmp(FloatCC::NotEqual, a, b),
            Binary::And | Binary::Or => {
                let (a, b) = (self.is_true(a), self.is_true(b));
                if operator == Binary::And { self.builder.ins().band(a, b) } else { self.builder.ins().bor(a, b) }
            }
        };
        let [one, zero] = [1.0, 0.0].map(|value| self.builder.ins().f64const(value));
        self.builder.ins().select(holds, one, zero)
    }

    fn is_true(&mut self, x: Value) -> Value {
        let zero = self.builder.ins().f64const(0.0);
        self.builder.ins().fcmp(FloatCC::NotEqual, x, zero)
    }

    fn call(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let mut signature = Signature::new(self.builder.func.signature.call_conv);
        signature.params.extend(arguments.iter().map(|&value| AbiParam::new(self.builder.func.dfg.value_type(value))));
        signature.returns.push(AbiParam::new(F64));
        let signature = self.builder.import_signature(signature);
        let address = self.builder.ins().iconst(self.pointer, function as i64);
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call)[0]
    }
}
