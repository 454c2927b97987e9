from . import plots as plots
from .base import Estimate as Estimate
from .errors import ConvergenceError as ConvergenceError
from .errors import InputError as InputError
from .lattice.bayes import BayesResult as BayesResult
from .lattice.bayes import bayes_risk as bayes_risk
from .lattice.beta import Beta as Beta
from .limit.constant import MinimaxConstant as MinimaxConstant
from .limit.constant import SwitchingCurve as SwitchingCurve
from .limit.constant import minimax_constant as minimax_constant
from .limit.constant import switching_curve as switching_curve
from .limit.regret import LimitRegret as LimitRegret
from .limit.regret import limit_regret as limit_regret
from .limit.solution import LimitSolution as LimitSolution
from .limit.solution import limit_risk as limit_risk
from .limit.solution import solve_limit as solve_limit
from .limit.surface import risk_surface as risk_surface
from .reporting import Report as Report
from .reporting import report as report
from .validation import Validation as Validation
from .validation import validate as validate

__version__: str
