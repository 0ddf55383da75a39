"""The viewer's controls. Each panel builds its own, and `refresh` brings them up to date."""

from crowdforge.render.viewer.panels.check import CheckPanel
from crowdforge.render.viewer.panels.choose import PersonPanel, SelectPanel
from crowdforge.render.viewer.panels.fix import FixPanel
from crowdforge.render.viewer.panels.lay_out import LayOutPanel
from crowdforge.render.viewer.panels.saving import SavePanel
from crowdforge.render.viewer.panels.watch import TimePanel, WatchPanel
from crowdforge.render.viewer.panels.widgets import Context

TABS = {
    "Watch": WatchPanel,
    "Select": SelectPanel,
    "Fix": FixPanel,
    "Check": CheckPanel,
    "Lay out": LayOutPanel,
}


class Panels:
    def __init__(self, context: Context) -> None:
        gui, self._session = context.gui, context.session
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.set_panel_label(context.session.path.name)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(370)
        self._saving, tabs = SavePanel(context), gui.add_tab_group()
        self.time = TimePanel(context)
        self._others: list = [self.time, PersonPanel(context)]
        for label, panel in TABS.items():
            with tabs.add_tab(label):
                self._others.append(panel(context))

    def refresh(self) -> None:
        self._saving.refresh()
        for panel in () if self._session.lost else self._others:
            panel.refresh()
