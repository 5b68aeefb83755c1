import {
  Controller,
  ForbiddenException,
  Get,
  Header,
  Headers,
  HttpCode,
  Post,
  Redirect,
  Req,
  Res,
} from '@nestjs/common';
import type { Request, Response } from 'express';
import { Allow } from './guard.js';
import { CODE_HEADER, SIGN_IN_PAGE, SIGN_IN_POLICY } from './sign-in-page.js';
import { SignIns } from './sign-ins.js';
import { Tokens } from './tokens.js';

@Controller()
@Allow('anyone')
export class SignInController {
  constructor(
    private readonly signIns: SignIns,
    private readonly tokens: Tokens,
  ) {}

  @Get()
  @Redirect('/console/')
  leadToConsole(): void {}

  @Get('sign-in')
  @Header('content-security-policy', SIGN_IN_POLICY)
  page(): string {
    return SIGN_IN_PAGE;
  }

  @Post('sign-in')
  @HttpCode(200)
  async signIn(
    @Headers(CODE_HEADER) code: string | undefined,
    @Req() request: Request,
    @Res({ passthrough: true }) response: Response,
  ): Promise<{ key: string; path: string }> {
    const { cookie, ...answer } = await this.signIns.redeem(code ?? '', request);
    response.set({ 'set-cookie': cookie, 'cache-control': 'no-store' });
    return answer;
  }

  /** Without the cookie, a browser that has a password would go round between the console and the sign-in. */
  @Get('sign-in/cookie')
  @Header('cache-control', 'no-store')
  async checkCookie(@Req() request: Request): Promise<object> {
    if (!(await this.signIns.findByCookie(request)))
      throw new ForbiddenException('This browser is not signed in');
    return {};
  }

  /** Takes the cookie or the key. Signing out twice is no error. */
  @Post('sign-out')
  @HttpCode(200)
  async signOut(@Req() request: Request, @Res({ passthrough: true }) response: Response): Promise<object> {
    const caller = await this.tokens.identify(request.headers.authorization, request);
    const signIn = (caller?.role !== 'node' && caller?.signIn) || (await this.signIns.findByCookie(request));
    if (signIn) response.set('set-cookie', await this.signIns.end(signIn, request));
    return {};
  }
}
